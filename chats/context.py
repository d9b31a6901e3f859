"""From a request and a session's rounds to a prompt."""

from typing import Any

from agents import notes, variables
from agents.config import AgentConfig
from agents.notes import Note
from agents.prompt import Prompt, Round
from chats import history
from chats.models import ChatInfo
from chats.turn import TurnRequest
from hub.base.errors import invalid
from sessions.models import SessionInfo


def build_prompt(
    request: TurnRequest, config: AgentConfig, session: SessionInfo, chat: ChatInfo
) -> Prompt:
    inputs = _update_inputs(chat, request, config)
    system = variables.system_prompt(config, inputs.get("variables", {}))
    earlier = history.rounds_before(chat, session, config.history_rounds)
    return Prompt(
        question=request.question,
        system="\n\n".join(filter(None, [system, request.instructions])),
        rounds=[Round(r.question, r.answer, r.id, r.notes or (), r.inputs or {}) for r in earlier],
        before=list(request.before or inputs.get("before", ())),
        images=list(request.images),
        after=list(request.after),
    )


def continue_after_tools(prompt: Prompt, chat: ChatInfo, results: dict[str, str]) -> list[Note]:
    """The caller has run its tools, so the chat is answered again with their results.

    Returns the calls and results, which the new answer carries as its first notes.
    """
    waiting = notes.awaiting_caller(chat.notes or ())
    if {call["id"] for call in waiting} != results.keys():
        expected = ", ".join(call["id"] for call in waiting) or "none"
        raise invalid(
            "tool results", f"there must be one for each call that is waiting: {expected}"
        )
    steps = [note for note in chat.notes or () if "step" in note]
    steps += [notes.result_note(call, results[call["id"]]) for call in waiting]
    prompt.after, _ = notes.replayed(steps, chat.answer or "")
    if chat.run and chat.run.reasoning:  # Kimi refuses a call that comes back without it
        [*_, last_call] = (message for message in prompt.after if "tool_calls" in message)
        last_call["reasoning_content"] = chat.run.reasoning
    return steps


def _update_inputs(chat: ChatInfo, request: TurnRequest, config: AgentConfig) -> dict[str, Any]:
    """A re-answer has what came with the question before it, unless it is given something else."""
    inputs = dict(chat.inputs or {})
    given = {name: value for name, value in request.variables.items() if name in config.variables}
    new = {
        "variables": inputs.get("variables", {}) | given,
        "before": request.keeps_before and list(request.before),
    }
    inputs |= {name: value for name, value in new.items() if value}
    chat.inputs = inputs or None
    return inputs
