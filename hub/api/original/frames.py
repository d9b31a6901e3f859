"""A turn's events, as the original's frames."""

from collections.abc import AsyncGenerator
from typing import Any

from chats.feed import Piece, Silence
from chats.models import State
from chats.runner import LiveTurn
from hub.api.views import KEEP_ALIVE, encode


def messages(text: str) -> list[dict[str, str]]:
    return [{"role": "assistant", "type": "markdown", "content": text}]


async def frames(live: LiveTurn, *, names_events: bool) -> AsyncGenerator[bytes, None]:
    feed, reply = live.feed, live.turn.reply

    def frame(code: str, message: str, **fields: Any) -> bytes:
        data = {"code": code, "message": message, "id": feed.chat_id, "session": feed.session_id}
        name = f"event: {code}\n".encode() if names_events else b""
        return b"%sdata: %s\n\n" % (name, encode(data | fields))

    async for event in feed.listen():
        if isinstance(event, Piece):
            if event.text:  # this protocol has no place for reasoning
                yield frame(
                    "message",
                    "success",
                    vendor=reply.vendor,
                    vendor_id=reply.response_id or feed.run_id,
                    vendor_model=reply.model,
                    messages=messages(event.text),
                )
        elif isinstance(event, Silence):
            yield KEEP_ALIVE
        elif event.state == State.COMPLETED:
            yield frame("complete", "stop")
        else:
            yield frame("error", "fail", error=event.error)
