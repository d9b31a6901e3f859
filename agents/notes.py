"""What happened in an answer besides its text: its sources, and tool calls with their results.

A note is JSON, as listeners get it and as it is stored. Its `at` is how long the text was then.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from vendors.types import Message, ToolCall

Note = dict[str, Any]


def call_note(call: ToolCall, *, step: int, by_caller: bool, caller_has_key: bool) -> Note:
    """`by_caller` says that the caller declared the tool, and so runs it and gives its result."""
    fields = {"id": call.id, "name": call.name, "arguments": call.arguments}
    note = {"type": "tool_call", **fields, "step": step, "by_caller": by_caller}
    return note | {"by_key": True} if by_caller and caller_has_key else note


def result_note(call: Note, content: str, *, is_error: bool = False) -> Note:
    fields = {"id": call["id"], "name": call["name"], "step": call["step"]}
    return {"type": "tool_result", **fields, "content": content, "is_error": is_error}


def awaiting_caller(notes: Sequence[Note]) -> list[Note]:
    """Calls of the caller's own tools, which have no result yet."""
    results = _results(notes)
    return [note for note in notes if note.get("by_caller") and key_of(note) not in results]


def run_by_hub(notes: Sequence[Note] | None) -> list[Note]:
    """The calls of the agent's own tools, and their results. These always stay on record."""
    ours = {key_of(n) for n in notes or () if n["type"] == "tool_call" and not n["by_caller"]}
    return [note for note in notes or () if "step" in note and key_of(note) in ours]


def sources_in(notes: Sequence[Note]) -> list[dict[str, Any]]:
    return [source for note in notes for source in note.get("sources", ())]


def calls_with_results(notes: Sequence[Note]) -> list[dict[str, Any]]:
    results, nothing = _results(notes), {"content": None, "is_error": False}
    pairs = [(n, results.get(key_of(n), nothing)) for n in notes if n["type"] == "tool_call"]
    return [
        call | {"result": result["content"], "is_error": result["is_error"]}
        for call, result in pairs
    ]


def replayed(notes: Sequence[Note], answer: str) -> tuple[list[Message], str]:
    """The tool steps as messages, and the text after them.

    A call with no result, as after a stop, is left out: every vendor refuses half a pair.
    """
    if not notes:
        return [], answer
    results, messages, start = _results(notes), [], 0
    answered = (note for note in notes if note["type"] == "tool_call" and key_of(note) in results)
    for _, step in groupby(answered, key=lambda note: note["step"]):
        calls = list(step)
        # `said` is the text before a call that was made in an earlier version of the answer.
        messages.append(
            calling_message(calls[0].get("said") or answer[start : calls[0]["at"]], calls)
        )
        messages += [result_message(results[key_of(call)]) for call in calls]
        start = calls[0]["at"]
    return messages, answer[start:]


def calling_message(text: str, calls: Sequence[Note], **reasoning: str) -> Message:
    tool_calls = [
        {
            "id": c["id"],
            "type": "function",
            "function": {"name": c["name"], "arguments": c["arguments"]},
        }
        for c in calls
    ]
    kept = {name: value for name, value in reasoning.items() if value}
    return {"role": "assistant", "content": text, "tool_calls": tool_calls, **kept}


def result_message(result: Note) -> Message:
    return {
        "role": "tool",
        "tool_call_id": result["id"],
        "content": result["content"] or "(nothing)",
    }


def _results(notes: Sequence[Note]) -> dict[tuple[int, str], Note]:
    return {key_of(note): note for note in notes if note["type"] == "tool_result"}


def key_of(note: Note) -> tuple[int, str]:
    return note["step"], note["id"]  # some vendors number their calls afresh in each step
