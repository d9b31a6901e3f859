"""Serve Django over ASGI with one trip to a database thread for each request.

Middleware and view run there as ordinary synchronous code. What takes long, a stream or a wait
for a vendor, is handed back to the event loop and holds no thread.
"""

import asyncio
import logging
import re
import tempfile
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import aclosing
from typing import IO, Any

from django.conf import settings
from django.core.handlers.asgi import ASGIRequest
from django.core.handlers.base import BaseHandler
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase

from hub.base import database, logs, tracing
from hub.base.ids import new_id

logger = logging.getLogger("hub.requests")

_REQUEST_ID = re.compile(r"[A-Za-z0-9_.-]{1,64}")

_BATCH_BYTES = 2**18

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

    def __init__(self, make: Callable[[], Awaitable[HttpResponseBase]]) -> None:
        super().__init__()
        self._make = make
        self.on_error: Callable[[Exception], HttpResponseBase] | None = None

    async def resolve(self) -> HttpResponseBase:
        try:
            response = await self._make()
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
        for piece in pieces:
            batch += piece
            if len(batch) >= _BATCH_BYTES:
                return bytes(batch), True
        return bytes(batch), False

    more = True
    while more:
        batch, more = await database.pool.run(some)
        yield batch


class Handler(BaseHandler):
    def __init__(self, body_limit: Callable[[HttpRequest], int]) -> None:
        self.load_middleware()
        self._body_limit = body_limit

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        parent = {"traceparent": dict(scope["headers"]).get(b"traceparent", b"").decode("latin-1")}
        with tracing.span(scope["method"], kind="SERVER", parent=parent):
            began = time.monotonic()
            if not (answered := await self._answer(scope, receive)):
                return
            response, route = answered
            try:
                await _send(response, receive, send)
            finally:
                _report(scope["method"], route, response.status_code, time.monotonic() - began)

    async def _answer(self, scope: Scope, receive: Receive) -> tuple[HttpResponseBase, str] | None:
        """With the route, or None if the client left. No stream keeps its request in memory."""
        # Django would decode the query before anything could catch the error.
        scope["query_string"] = scope["query_string"].decode(errors="replace").encode()
        with tempfile.SpooledTemporaryFile(settings.FILE_UPLOAD_MAX_MEMORY_SIZE) as body:
            try:
                request = ASGIRequest(scope, body)
            except (ValueError, LookupError):
                refusal = HttpResponse("The Content-Type cannot be read.", "text/plain", status=400)
                return refusal, ""
            if not await self._read_body(request, body, receive):
                return None
            given = request.META.get("HTTP_X_REQUEST_ID", "")
            logs.request_id.set(request_id := given if _REQUEST_ID.fullmatch(given) else new_id())
            pool = database.admin_pool if request.path.startswith("/admin/") else database.pool
            response: Any = await pool.run(self.get_response, request)
        response["X-Request-Id"] = request_id
        response._resource_closers.clear()  # which hold the request
        return response, f"/{request.resolver_match.route}" if request.resolver_match else ""

    async def _read_body(self, request: HttpRequest, body: IO[bytes], receive: Receive) -> bool:
        """False if the client left. A body past its limit is left unread; the view refuses it."""
        declared, more = int(request.META.get("CONTENT_LENGTH") or 0), True
        while more and (size := max(declared, body.tell())) <= self._limit_for(request, size):
            message = await receive()
            if message["type"] == "http.disconnect":
                return False
            body.write(message.get("body", b""))
            more = message.get("more_body", False)
        request.META["CONTENT_LENGTH"] = str(max(declared, body.tell()))  # chunked declares none
        body.seek(0)
        return True

    def _limit_for(self, request: HttpRequest, size: int) -> int:
        usual: int = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        return usual if size <= usual else self._body_limit(request)


def _report(method: str, route: str, status: int, seconds: float) -> None:
    """By the route's pattern: a path or a query may hold a user's name or words."""
    attributes = {
        "http.request.method": method,
        "http.route": route,
        "http.response.status_code": status,
    }
    tracing.describe(attributes, name=f"{method} {route}")
    if not route.startswith(("/health", "/metrics")):
        logger.info(
            "%s %s %d",
            method,
            route,
            status,
            extra={"fields": {"status": status, "ms": round(seconds * 1000)}},
        )


async def _send(response: HttpResponseBase, receive: Receive, send: Send) -> None:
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
    await send({"type": "http.response.body", "body": response.content})


async def _send_head(response: HttpResponseBase, send: Send) -> None:
    headers = [(name.encode("ascii"), value.encode("latin-1")) for name, value in response.items()]
    headers += [
        (b"Set-Cookie", c.OutputString().encode("ascii")) for c in response.cookies.values()
    ]
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
