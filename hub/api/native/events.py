"""A turn as server-sent events. An event's id is the run and a position in its text."""

import re
from collections.abc import AsyncGenerator
from contextlib import aclosing

from chats.pipeline.feed import Piece, Position, Silence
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
    chat, run_id, position = turn.known.chat, turn.known.run.pk, after or Position()

    def event(name: str, data: object, suffix: str = "") -> bytes:
        head = f"id: {run_id}:{':'.join(map(str, position))}{suffix}\nevent: {name}\ndata: "
        return b"%s%s\n\n" % (head.encode(), encode(data))

    if after is None:
        yield event("started", {"id": chat.chat_id, "session": chat.session_id})
    async with aclosing(turn.events(position)) as happenings:
        async for each in happenings:
            if isinstance(each, Piece):
                position = each.position
                if each.note:
                    yield event(each.note["type"], each.note)
                else:
                    yield event(
                        "delta" if each.text else "reasoning", {"text": each.text or each.reasoning}
                    )
            elif isinstance(each, Silence):
                yield KEEP_ALIVE
            else:
                yield event(each.state, outcome_json(each), ":end")
