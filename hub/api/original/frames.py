"""A turn's events, as the original's frames."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from chats.models import State
from chats.pipeline.feed import Piece, Reset, Silence
from chats.runtime.turns import TurnHandle
from hub.api.views import KEEP_ALIVE
from hub.base.jsonstream import encode


def messages(text: str) -> list[dict[str, str]]:
    return [{"role": "assistant", "type": "markdown", "content": text}]


async def frames(turn: TurnHandle, *, names_events: bool) -> AsyncGenerator[bytes, None]:
    chat = turn.known.chat

    def frame(code: str, message: str, **fields: Any) -> bytes:
        data = {"code": code, "message": message, "id": chat.chat_id, "session": chat.session_id}
        name = f"event: {code}\n".encode() if names_events else b""
        return b"%sdata: %s\n\n" % (name, encode(data | fields))

    async with aclosing(turn.events()) as events:
        async for event in events:
            if isinstance(event, Piece) and event.text:
                yield frame(
                    "message",
                    "success",
                    vendor=event.origin.vendor,
                    vendor_id=event.origin.response_id or turn.known.run.pk,
                    vendor_model=event.origin.model,
                    messages=messages(event.text),
                )
            elif isinstance(event, Piece | Reset | Silence):  # It has no place for other parts.
                yield KEEP_ALIVE
            elif event.state == State.COMPLETED:
                yield frame("complete", "stop")
            else:
                yield frame("error", "fail", error=event.why_incomplete)
