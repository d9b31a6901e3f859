"""A turn as UI message chunks, and a stored chat as UI messages."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from typing import Any

import msgspec

from agents.notes import Note, calls_with_results
from chats.models import ChatInfo, State
from chats.pipeline.feed import Piece, Silence
from chats.runtime.turns import TurnHandle
from chats.store.outcome import Outcome
from hub.api.views import KEEP_ALIVE
from hub.base.jsonstream import encode

Json = dict[str, Any]


async def chunks(turn: TurnHandle) -> AsyncGenerator[bytes, None]:
    def frames(*parts: Json) -> bytes:
        return b"".join(b"data: %s\n\n" % encode(part) for part in parts)

    yield frames({"type": "start", "messageId": _answer_id(turn.known.chat)})
    kind, block = "", 0  # of the text or reasoning block that is open
    async with aclosing(turn.events()) as events:
        async for event in events:
            if isinstance(event, Silence):
                yield KEEP_ALIVE
                continue
            now = (
                ""
                if not isinstance(event, Piece) or event.note
                else "text"
                if event.text
                else "reasoning"
            )
            parts: list[Json] = []
            if now != kind:
                parts += [{"type": f"{kind}-end", "id": str(block)}] * bool(kind)
                kind, block = now, block + 1
                parts += [{"type": f"{kind}-start", "id": str(block)}] * bool(kind)
            if not isinstance(event, Piece):
                yield frames(*parts, *_ending(event)) + b"data: [DONE]\n\n"
            elif event.note:
                yield frames(*parts, *_note_chunks(event.note))
            else:
                yield frames(
                    *parts,
                    {
                        "type": f"{kind}-delta",
                        "id": str(block),
                        "delta": event.text or event.reasoning,
                    },
                )


def messages(outcome: Outcome) -> list[Json]:
    """An answer that is running is left out: resuming the stream adds it."""
    question = {
        "id": outcome.chat.chat_id,
        "role": "user",
        "parts": [{"type": "text", "text": outcome.question}],
    }
    parts = [
        part for note in outcome.notes if note["type"] == "sources" for part in _note_chunks(note)
    ]
    parts += [{"type": "reasoning", "text": outcome.run.reasoning}] * bool(outcome.run.reasoning)
    for call in calls_with_results(outcome.notes):
        result = {"state": "output-available", "output": call["result"]}
        if call["is_error"] or call["result"] is None:
            result = {"state": "output-error", "errorText": call["result"] or "It was stopped."}
        parts.append({"type": "dynamic-tool", **_call_fields(call), **result})
    parts += [{"type": "text", "text": outcome.answer}] * bool(outcome.answer)
    answer = {
        "id": _answer_id(outcome.chat),
        "role": "assistant",
        "parts": parts,
        "metadata": _metadata(outcome),
    }
    return [question, answer] if parts and outcome.state != State.RUNNING else [question]


def _answer_id(chat: ChatInfo) -> str:
    return f"{chat.chat_id}:answer"


def _metadata(outcome: Outcome) -> Json:
    return {
        "chat": outcome.chat.chat_id,
        "state": outcome.state,
        "vendor": outcome.run.vendor,
        "model": outcome.run.model,
    }


def _ending(outcome: Outcome) -> Iterator[Json]:
    yield {"type": "message-metadata", "messageMetadata": _metadata(outcome)}
    if outcome.error:
        yield {"type": "error", "errorText": outcome.error["message"]}
    elif outcome.state == State.STOPPED:
        yield {"type": "abort"}
    else:
        yield {
            "type": "finish",
            "finishReason": "length" if outcome.run.finish_reason == "length" else "stop",
        }


def _note_chunks(note: Note) -> Iterator[Json]:
    ran_here = {"dynamic": True, "providerExecuted": True}
    if note["type"] == "sources":
        for number, source in enumerate(
            each for each in note["sources"] if each["kind"] not in ("skill", "memory")
        ):
            kind = (
                {"type": "source-url", "url": source["url"]}
                if source.get("url")
                else {"type": "source-document", "mediaType": "text/plain"}
            )
            yield {**kind, "sourceId": str(number), "title": source["title"]}
    elif note["type"] == "tool_call":
        yield {"type": "tool-input-available", **_call_fields(note), **ran_here}
    elif note["is_error"]:
        yield {
            "type": "tool-output-error",
            "toolCallId": _call_id(note),
            "errorText": note["content"],
            **ran_here,
        }
    else:
        yield {
            "type": "tool-output-available",
            "toolCallId": _call_id(note),
            "output": note["content"],
            **ran_here,
        }


def _call_id(note: Note) -> str:
    return f"{note['step']}-{note['id']}"


def _call_fields(call: Note) -> Json:
    try:
        arguments = msgspec.json.decode(call["arguments"])
    except msgspec.DecodeError:
        arguments = call["arguments"]
    return {"toolCallId": _call_id(call), "toolName": call["name"], "input": arguments}
