"""Users' text on its way to a vendor, passed through the `outgoing` of a team's own steps.

A piece is rewritten once, and before it is cut to size, since half of a card number would not be
recognised. The steps are a team's own code, so nothing here may run on the event loop.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec
from django.conf import settings

from agents.notes import Note
from agents.prompts.prompt import Prompt, Round
from agents.prompts.quotes import Quote
from hub.base.plugins import instance_named
from hub.tenants.access import Caller
from vendors.types import Message

_CUT_MARGIN_CHARS = 100


class Rewriter:
    """The part of `chats.steps.Step` that is needed below the pipeline."""

    def outgoing(self, text: str, caller: Caller) -> str:
        """Return what a vendor is sent in place of this text. What is stored does not change."""
        return text


def is_rewritten() -> bool:
    return bool(_rewriters())


def rewritten(text: str, caller: Caller) -> str:
    for step in _rewriters() if text else ():
        text = step.outgoing(text, caller)
        if not isinstance(text, str):
            raise TypeError(f"{type(step).__name__}.outgoing must return the text to send.")
    return text


def rewritten_tool_text(text: str, caller: Caller) -> str:
    """JSON goes value by value. Its escapes would hide a match, and arguments must stay JSON."""
    try:
        given = msgspec.json.decode(text)
        changed = _values(given, caller)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return rewritten(text, caller)
    return text if changed == given else msgspec.json.encode(changed).decode()


def rewritten_quote(quote: Quote, caller: Caller) -> Quote:
    """A copy. A long file was cut as it was read, perhaps in a number, so its very end is left out."""
    text = rewritten(quote.text, caller)
    if quote.is_cut and is_rewritten():
        text = text[:-_CUT_MARGIN_CHARS]
    return replace(quote, title=rewritten(quote.title, caller), text=text)


def rewrite_prompt(prompt: Prompt, caller: Caller) -> None:
    """All but its system prompt and its material, whose pieces are rewritten as they are added."""
    prompt.question = rewritten(prompt.question, caller)
    prompt.memory = rewritten(prompt.memory, caller)
    prompt.rounds = [_round(each, caller) for each in prompt.rounds]
    prompt.before = _messages(prompt.before, caller)
    prompt.after = _messages(prompt.after, caller)


def _rewriters() -> list[Rewriter]:
    steps = (instance_named("HUB_PIPELINE_STEPS", path) for path in settings.HUB_PIPELINE_STEPS)
    return [step for step in steps if type(step).outgoing is not Rewriter.outgoing]


def _round(earlier: Round, caller: Caller) -> Round:
    # A note's `at` is a place in the answer, so the text between two notes is a piece of its own.
    answer, start, notes = "", 0, []
    for note in earlier.notes:
        answer += rewritten(earlier.answer[start : note["at"]], caller)
        start = max(start, note["at"])
        notes.append(_note(note, caller) | {"at": len(answer)})
    return replace(
        earlier,
        question=rewritten(earlier.question, caller),
        answer=answer + rewritten(earlier.answer[start:], caller),
        notes=notes,
        inputs={**earlier.inputs, "before": _messages(earlier.inputs.get("before", ()), caller)},
    )


def _note(note: Note, caller: Caller) -> Note:
    of_tools = (name for name in ("arguments", "content") if name in note)
    changed = {name: rewritten_tool_text(note[name], caller) for name in of_tools}
    return _fields(note, ("said",), caller) | changed


def _messages(messages: Sequence[Message], caller: Caller) -> list[Message]:
    return [_message(message, caller) for message in messages]


def _message(message: Message, caller: Caller) -> Message:
    if message["role"] == "tool":
        return _note(message, caller)
    changed = _fields(message, ("content", "reasoning_content", "name"), caller)
    if isinstance(message["content"], list):
        changed["content"] = [_fields(part, ("text",), caller) for part in message["content"]]
    if "tool_calls" in message:
        changed["tool_calls"] = [
            call | {"function": _note(call["function"], caller)} for call in message["tool_calls"]
        ]
    return changed


def _fields(given: dict[str, Any], names: Sequence[str], caller: Caller) -> dict[str, Any]:
    texts = (name for name in names if isinstance(given.get(name), str))
    return given | {name: rewritten(given[name], caller) for name in texts}


def _values(value: Any, caller: Caller) -> Any:
    if isinstance(value, dict):
        return {rewritten(name, caller): _values(each, caller) for name, each in value.items()}
    if isinstance(value, list):
        return [_values(each, caller) for each in value]
    if value is None or isinstance(value, bool):
        return value
    text = rewritten(str(value), caller)
    return value if text == str(value) else text
