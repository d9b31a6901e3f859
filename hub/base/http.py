"""Responses that are made on the event loop, and sending any response over ASGI.

What takes long, a stream or a wait for a vendor, is handed back by its view and holds no thread.
"""

import asyncio
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import aclosing
from typing import Any, TypeVar

from django.http import HttpResponse
from django.http.response import HttpResponseBase

from hub.base import database
from hub.base.fair_share import giving_way

_BATCH_BYTES = 2**18
_BATCH_SECONDS = 0.02

T = TypeVar("T")
Scope = dict[str, Any]
Receive = Callable[[], Awaitable[dict[str, Any]]]
Send = Callable[[dict[str, Any]], Awaitable[None]]


class Stream(HttpResponseBase):
    """A response whose body is made on the event loop, piece by piece."""

    streaming = True

    def __init__(self, pieces: AsyncGenerator[bytes, None], **options: Any) -> None:
        super().__init__(**options)
        self.pieces = pieces


class Later(HttpResponse):
    """A response that is made on the event loop. It takes over the headers set on this one."""

    def __init__(
        self, make: Callable[[], Awaitable[HttpResponseBase]], *, uses_body: bool = False
    ) -> None:
        """If it `uses_body`, it counts among a stranger's large requests until it is sent."""
        super().__init__()
        self._make, self.uses_body = make, uses_body
        self.on_error: Callable[[Exception], HttpResponseBase] | None = None

    async def resolve(self) -> HttpResponseBase:
        try:
            response = await self._make()
            if isinstance(response, Later):
                response = await response.resolve()
        except Exception as error:
            if not self.on_error:
                raise
            response = self.on_error(error)
        del self._make, self.on_error  # a stream may follow, and they hold the request
        for name, value in self.items():
            response.headers.setdefault(name, value)
        response.cookies.update(self.cookies)
        self.status_code = response.status_code  # for the log
        return response


async def made_on_pool(pieces: Iterator[bytes]) -> AsyncGenerator[bytes, None]:
    """A body that reads the database as it goes. It must hold no cursor between two pieces."""

    def some() -> tuple[bytes, bool]:
        batch = bytearray()
        deadline = time.monotonic() + _BATCH_SECONDS
        for piece in giving_way(pieces):
            batch += piece
            if len(batch) >= _BATCH_BYTES or time.monotonic() > deadline:
                return bytes(batch), True
        return bytes(batch), False

    more = True
    while more:
        batch, more = await database.bulk_pool.run(some)
        yield batch


def made_in_batches(
    work: database.Batched[T],
    respond: Callable[[T], HttpResponseBase],
    *,
    finish: bool = False,
    uses_body: bool = False,
) -> Later:
    """The work ends when the client leaves, unless it is a write that has to `finish`."""

    def work_and_respond() -> database.Batched[HttpResponseBase]:
        return respond((yield from work))

    async def make() -> HttpResponseBase:
        running = database.bulk_pool.run_batched(work_and_respond())
        return await (_to_its_end(running) if finish else running)

    return Later(make, uses_body=uses_body)


async def _to_its_end(work: Awaitable[T]) -> T:
    """Cancelling waits for it, so that a stranger who leaves still has this request counted."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.gather(task, return_exceptions=True)
        raise


async def send_response(response: HttpResponseBase, receive: Receive, send: Send) -> None:
    if isinstance(response, Stream):
        await _until_disconnect(receive, _send_stream(response, send))
    elif isinstance(response, Later):
        await _until_disconnect(receive, _send_later(response, send))
    else:
        await _send_whole(response, send)


async def _until_disconnect(receive: Receive, sending: Awaitable[None]) -> None:
    async def end_on_disconnect() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        connected.reschedule(0)

    watcher = asyncio.create_task(end_on_disconnect())
    try:
        async with asyncio.timeout(None) as connected:
            await sending
    except TimeoutError:
        if not connected.expired():
            raise
    finally:
        watcher.cancel()


async def _send_stream(response: Stream, send: Send) -> None:
    await _send_head(response, send)
    async with aclosing(response.pieces) as pieces:
        async for piece in pieces:
            await send({"type": "http.response.body", "body": piece, "more_body": True})
    await send({"type": "http.response.body"})


async def _send_later(response: Later, send: Send) -> None:
    made = await response.resolve()
    await (_send_stream(made, send) if isinstance(made, Stream) else _send_whole(made, send))


async def _send_whole(response: Any, send: Send) -> None:
    if response.status_code not in (204, 304):
        response["Content-Length"] = len(response.content)
    await _send_head(response, send)
    is_large = len(content := response.content) > _BATCH_BYTES
    await send({"type": "http.response.body", "body": content, "more_body": is_large})
    if is_large:  # This waits for the client to read it, so it counts as open until then.
        await send({"type": "http.response.body"})


async def _send_head(response: HttpResponseBase, send: Send) -> None:
    headers = [(name.encode("ascii"), value.encode("latin-1")) for name, value in response.items()]
    headers += [
        (b"Set-Cookie", c.OutputString().encode("ascii")) for c in response.cookies.values()
    ]
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
