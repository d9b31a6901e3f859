"""What a caller may put into a conversation. Every protocol's turns and rounds are checked here.

A key may do anything. A stranger writes only what a user says. Which agents a caller reaches is in
`agents.access`, and how much a stranger may use is in `chats.pipeline.quotas`.
"""

from collections.abc import Mapping

from agents import notes
from agents.notes import Note
from chats.turn import Turn
from hub.base.errors import Refusal
from hub.tenants.access import Caller


def check_turn(turn: Turn) -> None:
    if turn.request.caller.is_stranger:
        if turn.request.instructions.strip():
            raise _needs_key("give instructions or system messages")
        _check_tools(turn)
        _check_history(turn)
        _check_tool_results(turn)


def check_role(caller: Caller, role: str) -> None:
    """For a message that is written into a session without asking a model."""
    if caller.is_stranger and role != "user":
        raise _needs_key(f"add a message of the role {role} to a conversation")


def variables_for(turn: Turn, stored: Mapping[str, str]) -> dict[str, str]:
    """A token's values win over the request's, and those over the ones that the chat was asked with."""
    request = turn.request
    given = {**request.variables, **request.caller.variables}
    return {**stored, **{name: given[name] for name in turn.config.variables if name in given}}


def trusted_notes(turn: Turn, stored: list[Note]) -> list[Note]:
    """An earlier round's tool calls, without a stranger's own that would pass for this agent's.

    A stranger could make such a call on an agent that has no tools, and then switch agents.
    """
    forged = {notes.key_of(note) for note in stored if _passes_for_agents_tool(turn, note)}
    return [note for note in stored if notes.key_of(note) not in forged]


def _check_tools(turn: Turn) -> None:
    declared, choice = turn.request.tool_names, turn.request.options.get("tool_choice")
    for name in declared:
        if _is_agents_tool(turn, name):
            raise _needs_key(f"declare a tool named {name}, since the agent has one", field="tools")
    forces_named = isinstance(choice, dict) and choice["function"]["name"] not in declared
    if forces_named or (choice == "required" and turn.config.tools):
        raise _needs_key("force a call of the agent's tools", field="tool_choice")


def _check_history(turn: Turn) -> None:
    request = turn.request
    if (request.before or request.after) and turn.config.tools:
        raise _needs_key(
            "bring its own history to an agent that has tools",
            hint="Name a session in X-Session-Id, or a conversation, and the hub supplies the history.",
        )
    called = {call["function"]["name"] for m in request.after for call in m.get("tool_calls", ())}
    if request.remembers and (request.before or not called <= request.tool_names):
        raise _needs_key(
            "add an assistant's or a tool's words to a stored conversation",
            hint="Send only the new question, or set store to false.",
        )


def _check_tool_results(turn: Turn) -> None:
    """The calls that have their results already go to the model again too, so all are checked."""
    stored = (turn.chat.notes or []) if turn.request.tool_results else []
    refused = [call for call in notes.awaiting_caller(stored) if call.get("by_key")]
    refused += [note for note in stored if _passes_for_agents_tool(turn, note)]
    if refused:
        raise _needs_key(f"give the result of {refused[0]['name']}, which is not a tool of its own")


def _passes_for_agents_tool(turn: Turn, note: Note) -> bool:
    is_strangers_call = note.get("by_caller", False) and not note.get("by_key")
    return is_strangers_call and _is_agents_tool(turn, note["name"])


def _is_agents_tool(turn: Turn, name: str) -> bool:
    """By the name that the model is told or that the agent lists. To a model, case is no difference."""
    names = (*turn.toolbox.tools, *turn.config.tools)
    return any(name.strip().casefold() == each.casefold() for each in names)


def _needs_key(action: str, *, hint: str = "", **details: str) -> Refusal:
    message = f"A user token cannot {action}. That needs an API key. {hint}".strip()
    return Refusal(403, "key_required", message, **details)
