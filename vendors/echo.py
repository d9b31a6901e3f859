"""An offline stand-in for a model, so that a first run needs no key."""

import asyncio
import re
from collections.abc import AsyncGenerator

from vendors.types import Call, Chunk, Vendor

_MOST_PIECES = 50


async def _stream(call: Call) -> AsyncGenerator[Chunk, None]:
    rounds = sum(message["role"] == "assistant" for message in call.messages)
    answer = (
        f"{call.messages[-1]['content']}\n\n"
        f"(Offline echo, not a model. I was given {rounds} earlier round{'s' * (rounds != 1)}.)"
    )
    # A word at a time, like a model, but a long question comes back as soon as a short one.
    for piece in re.split(r"(?<= )", answer, maxsplit=_MOST_PIECES):
        yield Chunk(text=piece)
        await asyncio.sleep(0.01)
    yield Chunk(finish_reason="stop")


ECHO = Vendor(name="echo", stream=_stream, needs_key=False)
