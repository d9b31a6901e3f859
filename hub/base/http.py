"""Serve Django over ASGI with one trip to a database thread for each request.

Middleware and view run there as ordinary synchronous code. What takes long, a stream or a wait
for a vendor, is handed back to the event loop and holds no thread.
"""

import asyncio
import io
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from typing import Any

from django.conf import settings
from django.core.handlers.asgi import ASGIRequest
from django.core.handlers.base import BaseHandler
from django.http import HttpResponse
from django.http.response import HttpResponseBase

from hub.base import database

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

    def __init__(self, make: Callable[[], Awaitable[HttpResponse]]) -> None:
        super().__init__()
        self._make = make

    async def resolve(self) -> HttpResponse:
        response = await self._make()
        for name, value in self.items():
            response.headers.setdefault(name, value)
        response.cookies.update(self.cookies)
        return response


class Handler(BaseHandler):
    def __init__(self) -> None:
        self.load_middleware()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = await _read_request(scope, receive)
        if request is None:
            return
        pool = database.admin_pool if request.path.startswith("/admin/") else database.pool
        response = await pool.run(self.get_response, request)
        if isinstance(response, Stream):
            await _until_disconnect(receive, _send_stream(response, send))
        elif isinstance(response, Later):
            await _until_disconnect(receive, _send_later(response, send))
        else:
            await _send_whole(response, send)


async def _read_request(scope: Scope, receive: Receive) -> ASGIRequest | None:
    """None if the client left. A body past the limit is not read; using it raises the error."""
    body = io.BytesIO()
    # Django would decode the query before anything could catch the error.
    scope["query_string"] = scope["query_string"].decode(errors="replace").encode()
    request = ASGIRequest(scope, body)
    limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    if int(request.META.get("CONTENT_LENGTH") or 0) > limit:
        return request
    more = True
    while more and body.tell() <= limit:
        message = await receive()
        if message["type"] == "http.disconnect":
            return None
        body.write(message.get("body", b""))
        more = message.get("more_body", False)
    request.META["CONTENT_LENGTH"] = str(body.tell())  # a chunked request declares none
    body.seek(0)
    return request


async def _until_disconnect(receive: Receive, sending: Any) -> None:
    async def disconnect() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass

    sender = asyncio.create_task(sending)
    watcher = asyncio.create_task(disconnect())
    try:
        await asyncio.wait((sender, watcher), return_when=asyncio.FIRST_COMPLETED)
    finally:
        watcher.cancel()
        if not sender.cancel():
            sender.result()


async def _send_stream(response: Stream, send: Send) -> None:
    await _send_head(response, send)
    async with aclosing(response.pieces) as pieces:
        async for piece in pieces:
            await send({"type": "http.response.body", "body": piece, "more_body": True})
    await send({"type": "http.response.body"})


async def _send_later(response: Later, send: Send) -> None:
    await _send_whole(await response.resolve(), send)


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
