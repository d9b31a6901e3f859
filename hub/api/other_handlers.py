"""Answer a request that Django's test client makes, or any handler but the hub's own.

Such a handler cannot wait for a `Later`, and no event loop may be running. So the request is served
to its end, with the turn that it began, before the response is returned. All database work is done
on the caller's thread, where a test's transaction and its query counts are.
"""

import asyncio
import atexit
import threading
from collections.abc import AsyncIterator, Callable

from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest
from django.http.response import HttpResponseBase

from chats.runtime.runner import runner
from hub.base import database
from hub.base.http import Later, Stream, body_of
from vendors.transport import connections

_POLL_SECONDS = 0.005
_loop_lock = threading.Lock()


def answer_whole(request: HttpRequest, view: Callable[[], HttpResponseBase]) -> HttpResponseBase:
    loop = _event_loop()
    earlier_turns = set(runner.turns)

    async def complete(response: HttpResponseBase) -> HttpResponseBase:
        if isinstance(response, Later):
            response = await response.resolve()
        if isinstance(response, Stream) and request.method != "HEAD":
            async with body_of(response) as body:
                pieces = [piece async for piece in body]
            is_async = isinstance(request, ASGIRequest)
            response.streaming_content = _one_by_one(pieces) if is_async else pieces
        while runner.turns.keys() - earlier_turns:  # noqa: ASYNC110 - a turn sets no event
            await asyncio.sleep(_POLL_SECONDS)
        return response

    with database.LentThread() as thread:
        return thread.work_until(asyncio.run_coroutine_threadsafe(complete(view()), loop))


async def _one_by_one(pieces: list[bytes]) -> AsyncIterator[bytes]:
    for piece in pieces:
        yield piece


def _event_loop() -> asyncio.AbstractEventLoop:
    """Return the server's event loop, or start one that lasts as long as the process."""

    async def open_runner() -> None:
        runner.open()

    with _loop_lock:
        if loop := runner.running_loop():
            return loop
        loop = asyncio.new_event_loop()
        threading.Thread(target=loop.run_forever, name="turns", daemon=True).start()
        asyncio.run_coroutine_threadsafe(open_runner(), loop).result()
        atexit.register(
            lambda: asyncio.run_coroutine_threadsafe(connections.close(), loop).result()
        )
        return loop
