"""Responses that are made on the event loop, and sending any response over ASGI.

What takes long, a stream or a wait for a vendor, is handed back by its view and holds no thread.
"""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from asgiref.sync import sync_to_async
from django.http import FileResponse, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase

from hub.base import database
from hub.base.cancellation import finish_despite_cancel
from hub.base.fair_share import give_way_between

_BATCH_BYTES = 2**18
_BATCH_SECONDS = 0.02

T = TypeVar("T")
Scope = dict[str, Any]
Receive = Callable[[], Awaitable[dict[str, Any]]]
Send = Callable[[dict[str, Any]], Awaitable[None]]


class Stream(StreamingHttpResponse):
    """A response whose body is made on the event loop, piece by piece."""

    def __init__(self, pieces: AsyncGenerator[bytes, None], **options: Any) -> None:
        super().__init__(pieces, **options)
        self.pieces = pieces


class Later(HttpResponse):
    """A response that is made on the event loop. It takes over the headers set on this one."""

    def __init__(
        self, make: Callable[[], Awaitable[HttpResponseBase]], *, uses_body: bool = False
    ) -> None:
        """If it `uses_body`, it counts among a stranger's large requests until it is sent."""
        super().__init__()
        self._make = make
        self.uses_body = uses_body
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
        # These hold the request, which must not stay in memory during a stream.
        del self._make, self.on_error
        del self["Content-Length"]  # A middleware has measured this empty stand-in.
        for name, value in self.items():
            response.headers.setdefault(name, value)
        response.cookies.update(self.cookies)
        return response


async def stream_from_pool(pieces: Iterator[bytes]) -> AsyncGenerator[bytes, None]:
    """Stream a body that reads the database as it goes.

    `pieces` must hold no cursor between two pieces.
    """

    def next_batch() -> tuple[bytes, bool]:
        batch = bytearray()
        deadline = time.monotonic() + _BATCH_SECONDS
        for piece in give_way_between(pieces):
            batch += piece
            if len(batch) >= _BATCH_BYTES or time.monotonic() > deadline:
                return bytes(batch), True
        return bytes(batch), False

    more = True
    while more:
        batch, more = await database.bulk_pool.run(next_batch)
        yield batch


def respond_after_batches(
    work: database.Batched[T],
    respond: Callable[[T], HttpResponseBase],
    *,
    finish: bool = False,
    uses_body: bool = False,
) -> Later:
    """Run the batches, and then respond.

    The work ends when the client leaves, unless it is a write that has to `finish`.
    """

    def work_and_respond() -> database.Batched[HttpResponseBase]:
        return respond((yield from work))

    async def make() -> HttpResponseBase:
        batches = database.bulk_pool.run_batched(work_and_respond())
        # Waiting for the work makes it still count for a stranger who has left.
        return await (finish_despite_cancel(batches) if finish else batches)

    return Later(make, uses_body=uses_body)


async def send_response(response: Any, send: Send, *, head_only: bool = False) -> None:
    """Sends any response but a `Later`, which must be resolved first."""
    has_no_body = response.status_code in (204, 304)
    if has_no_body:
        del response["Content-Length"]
    if has_no_body or (head_only and response.streaming):
        await _send_head(response, send)
        await send({"type": "http.response.body"})
    elif response.streaming:
        await _send_stream(response, send)
    else:
        # A view that answers HEAD itself gives the length of a body that it leaves out.
        if not (head_only and response.has_header("Content-Length")):
            response["Content-Length"] = len(response.content)
        await _send_whole(response, send)


async def until_disconnect(receive: Receive, work: Awaitable[T]) -> T | None:
    """If the client leaves first, the work is cancelled and this returns None."""

    async def end_on_disconnect() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        connected.reschedule(0)

    watcher = asyncio.create_task(end_on_disconnect())
    try:
        async with asyncio.timeout(None) as connected:
            return await work
    except TimeoutError:
        if not connected.expired():
            raise
        return None
    finally:
        watcher.cancel()


@asynccontextmanager
async def body_of(response: Any) -> AsyncIterator[AsyncIterator[bytes]]:
    """Gives a streaming response's pieces as they are made, and closes what makes them."""
    # Django's wrapper does not pass closing on, and a middleware may have added its own.
    source = response.pieces if isinstance(response, Stream) else response._iterator
    pieces = response.streaming_content if response.is_async else _stream_from_thread(response)
    try:
        yield pieces
    finally:
        await pieces.aclose()
        if hasattr(source, "aclose"):
            await source.aclose()


async def _stream_from_thread(response: Any) -> AsyncGenerator[bytes, None]:
    """Django would read a synchronous iterator to its end before it sent the first piece."""
    if isinstance(response, FileResponse):
        response.block_size = _BATCH_BYTES
    pieces = response.streaming_content
    next_piece = sync_to_async(lambda: next(pieces, None))
    while (piece := await next_piece()) is not None:
        yield piece


async def _send_stream(response: HttpResponseBase, send: Send) -> None:
    await _send_head(response, send)
    async with body_of(response) as pieces:
        async for piece in pieces:
            await send({"type": "http.response.body", "body": piece, "more_body": True})
    await send({"type": "http.response.body"})


async def _send_whole(response: Any, send: Send) -> None:
    await _send_head(response, send)
    content = response.content
    is_large = len(content) > _BATCH_BYTES
    await send({"type": "http.response.body", "body": content, "more_body": is_large})
    if is_large:  # This waits for the client to read it, so it counts as open until then.
        await send({"type": "http.response.body"})


async def _send_head(response: HttpResponseBase, send: Send) -> None:
    headers = [(name.encode("ascii"), value.encode("latin-1")) for name, value in response.items()]
    headers += [
        (b"Set-Cookie", c.OutputString().encode("ascii")) for c in response.cookies.values()
    ]
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
