"""A turn as UI message chunks, and a stored chat as UI messages."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from typing import Any

import msgspec

from chats.models import ChatInfo, State
from chats.parts import Call, Result, records_in
from chats.pipeline.feed import Piece, Reset, Silence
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
            if isinstance(event, Silence | Reset):
                yield KEEP_ALIVE
                continue
            now = (
                ""
                if not isinstance(event, Piece) or event.part or event.sources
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
            elif event.part or event.sources:
                yield frames(
                    *parts, *_source_chunks(event.sources or []), *_tool_chunks(event.part)
                )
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
    parts = list(_source_chunks(outcome.run.sources or []))
    parts += [{"type": "reasoning", "text": outcome.reasoning}] * bool(outcome.reasoning)
    for call, _, ended in records_in(outcome.parts):
        result = {"state": "output-available", "output": ended and ended.content}
        if ended is None or ended.is_error:
            result = {
                "state": "output-error",
                "errorText": ended.content if ended else "It was stopped.",
            }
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


def _source_chunks(sources: list[Json]) -> Iterator[Json]:
    shown = (each for each in sources if each["kind"] not in ("skill", "memory"))
    for number, source in enumerate(shown):
        kind = {"type": "source-document", "mediaType": "text/plain"}
        if source.get("url"):
            kind = {"type": "source-url", "url": source["url"]}
        yield {**kind, "sourceId": str(number), "title": source["title"]}


def _tool_chunks(part: object) -> Iterator[Json]:
    ran_here = {"dynamic": True, "providerExecuted": True}
    if isinstance(part, Call):
        yield {"type": "tool-input-available", **_call_fields(part), **ran_here}
    elif isinstance(part, Result):
        fields = {"toolCallId": f"{part.step}-{part.call_id}", **ran_here}
        if part.is_error:
            yield {"type": "tool-output-error", "errorText": part.content, **fields}
        else:
            yield {"type": "tool-output-available", "output": part.content, **fields}


def _call_fields(call: Call) -> Json:
    try:
        arguments = msgspec.json.decode(call.arguments)
    except msgspec.DecodeError:
        arguments = call.arguments
    return {"toolCallId": f"{call.step}-{call.id}", "toolName": call.name, "input": arguments}
