"""A turn as server-sent events. An event's id is the run and a position in its parts."""

import re
from collections.abc import AsyncGenerator
from contextlib import aclosing

from chats.models import State
from chats.parts import Call, Decision, Result
from chats.pipeline.feed import Piece, Position, Reset, Silence
from chats.runtime.turns import TurnHandle
from chats.schemas import outcome_json
from hub.api.views import KEEP_ALIVE
from hub.base.errors import invalid
from hub.base.jsonstream import encode


def parse_event_id(text: str) -> tuple[str, Position]:
    found = re.fullmatch(r"([0-9a-f]{32}|):((?:[0-9]{1,10}:){2}[0-9]{1,10})(:end)?", text)
    if not found:
        raise invalid("Last-Event-ID", "is not the id of one of this chat's events")
    return found[1], Position(*map(int, found[2].split(":")))


async def events(turn: TurnHandle, after: Position | None = None) -> AsyncGenerator[bytes, None]:
    chat = turn.known.chat
    run_id = turn.known.run.pk
    position = after or Position()

    def event(name: str, data: object, suffix: str = "") -> bytes:
        head = f"id: {run_id}:{':'.join(map(str, position))}{suffix}\nevent: {name}\ndata: "
        return b"%s%s\n\n" % (head.encode(), encode(data))

    if after is None:
        yield event("started", {"id": chat.chat_id, "session": chat.session_id})
    async with aclosing(turn.events(position)) as turn_events:
        async for each in turn_events:
            if isinstance(each, Piece):
                position = each.position
                yield event(*_piece_event(each))
            elif isinstance(each, Reset):
                position = each.position
                yield event(
                    "reset", {"length": each.text_length, "reasoning_length": each.reasoning_length}
                )
            elif isinstance(each, Silence):
                yield KEEP_ALIVE
            elif each.state != State.RUNNING:  # With no last event, a client asks another server.
                yield event(each.state, outcome_json(each), ":end")


def _piece_event(piece: Piece) -> tuple[str, dict[str, object]]:
    fields: dict[str, object]
    match part := piece.part:
        case Call():
            name = "tool_call"
            fields = {"id": part.id, "key": part.key, "name": part.name, "step": part.step}
            fields |= {
                "arguments": part.arguments,
                "by_caller": part.by_caller,
                "replay_of": part.replay_of or None,
                "approval": part.approval,
            }
        case Decision():
            name = "tool_decision"
            fields = {
                "key": part.key,
                "approved": part.approved,
                "by": part.by,
                "reason": part.reason,
            }
        case Result():
            name = "tool_result"
            fields = {"id": part.call_id, "key": part.key, "name": part.name, "step": part.step}
            fields |= {
                "content": part.content,
                "is_error": part.is_error,
                "state": part.state.value,
            }
        case None if piece.sources:
            name = "sources"
            fields = {"sources": piece.sources}
        case None:
            name = "delta" if piece.text else "reasoning"
            return name, {"text": piece.text or piece.reasoning}
    return name, {"type": name, **fields, "at": piece.text_before}
