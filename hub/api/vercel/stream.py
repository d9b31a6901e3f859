"""A turn as the SDK's stream: all of it, or only what a client's message still lacks."""

from collections.abc import AsyncGenerator, Iterable, Iterator
from contextlib import aclosing

from chats.models import State
from chats.parts import Call
from chats.pipeline.feed import Piece, Reset, Silence
from chats.runtime.turns import TurnHandle
from chats.store.outcome import Outcome
from hub.api.vercel.bodies import UIMessage
from hub.api.vercel.chunks import AnswerChunks, Json, answer_id, metadata_of, tool_call_id
from hub.api.views import KEEP_ALIVE
from hub.base.jsonstream import encode
from vendors.parts import ReasoningPart, TextPart

_DONE = b"data: [DONE]\n\n"
_WITHDRAWN = "A step broke off and is being asked again. Resume the stream to follow it."


async def frames(turn: TurnHandle, posted: UIMessage | None = None) -> AsyncGenerator[bytes, None]:
    """The SDK adds to the assistant's message that it `posted`, so nothing in that is sent again."""
    known = turn.known
    answer = AnswerChunks(known.parts)
    client = _ClientsCopy(posted, known)
    start: Json = {"type": "start", "messageId": answer_id(known.chat)}
    if posted:  # Its metadata still says that it waits.
        start["messageMetadata"] = metadata_of(known)
    yield _encode([start])
    async with aclosing(turn.events()) as events:
        async for event in events:
            if isinstance(event, Piece):
                if new := _encode(filter(client.needs, _chunks_of(event, answer))):
                    yield new
            elif isinstance(event, Silence):
                yield KEEP_ALIVE
            elif isinstance(event, Reset):  # No chunk of version 6 takes text back.
                yield (
                    _encode([_metadata(known), {"type": "error", "errorText": _WITHDRAWN}]) + _DONE
                )
                return
            else:
                closing_chunks = filter(client.needs, answer.end(event.state))
                yield _encode([*closing_chunks, _metadata(event), _last_chunk(event)]) + _DONE


class _ClientsCopy:
    """How much of the answer the client has. A message that waits ends with its tool calls."""

    def __init__(self, posted: UIMessage | None, known: Outcome) -> None:
        ids = {tool_call_id(part) for part in known.parts if isinstance(part, Call)}
        parts = posted.parts if posted else []
        self._calls = {part.toolCallId: part for part in parts if part.toolCallId in ids}
        self._calls_to_pass = set(self._calls)

    def needs(self, chunk: Json) -> bool:
        """Say whether the client still needs this chunk. Call it for every chunk, in order."""
        if "toolCallId" not in chunk:
            return not self._calls_to_pass
        if (part := self._calls.get(chunk["toolCallId"])) is None:
            return True
        match chunk["type"]:
            case "tool-input-available":
                self._calls_to_pass.discard(part.toolCallId)
                return False
            case "tool-approval-request":
                return part.approval is None
        return part.awaits_output


def _chunks_of(piece: Piece, answer: AnswerChunks) -> Iterator[Json]:
    if piece.sources:
        return answer.sources(piece.sources)
    if piece.part:
        return answer.add(piece.part)
    return answer.add(TextPart(piece.text) if piece.text else ReasoningPart(piece.reasoning))


def _metadata(outcome: Outcome) -> Json:
    return {"type": "message-metadata", "messageMetadata": metadata_of(outcome)}


def _last_chunk(outcome: Outcome) -> Json:
    """A turn that is still running has been handed over. An error keeps the SDK from posting again."""
    if outcome.error or outcome.state == State.RUNNING:
        return {"type": "error", "errorText": outcome.why_incomplete["message"]}
    if outcome.state == State.STOPPED:
        return {"type": "abort"}
    if outcome.state == State.WAITING:
        return {"type": "finish", "finishReason": "tool-calls"}
    is_cut = outcome.run.finish_reason == "length"
    return {"type": "finish", "finishReason": "length" if is_cut else "stop"}


def _encode(chunks: Iterable[Json]) -> bytes:
    return b"".join([b"data: %s\n\n" % encode(chunk) for chunk in chunks])
