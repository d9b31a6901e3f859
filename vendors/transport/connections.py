"""The connections under both HTTP clients, and the pace at which streams are read.

aiohttp carries the bytes for `openai` and `httpx` alike, at half the CPU of their own transports.
"""

import asyncio
import urllib.request
from collections.abc import Awaitable, Callable, Hashable
from contextvars import ContextVar
from typing import Any, TypeVar
from urllib.parse import urlsplit

import aiohttp

# Waking for every token is most of what a stream costs. Once text flows, packets wait in the
# kernel for this long at most, and all streams are then read in one go.
READ_INTERVAL = 0.085
# If the only open stream is faster than any model writes, that interval would just delay it.
_FAST_STREAM_BYTES_PER_SECOND = 200_000
_FAST_READ_INTERVAL = 0.005

T = TypeVar("T")

_latest_response: ContextVar[aiohttp.ClientResponse] = ContextVar("latest_response")


class Connections:
    """One event loop's connection pool, and the clients built on it."""

    def __init__(self) -> None:
        self.session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            middlewares=(_note_response,),
        )
        self._clients: dict[Hashable, Any] = {}
        self._paused: list[asyncio.Transport] = []
        self._paused_briefly: list[asyncio.Transport] = []  # This holds one at most.

    def client(self, key: Hashable, build: Callable[[], T]) -> T:
        if key not in self._clients:
            self._clients[key] = build()
        client: T = self._clients[key]
        return client

    def pause_reading(self, response: aiohttp.ClientResponse, *, bytes_per_second: float) -> None:
        """Leave the response's socket unread until the next tick.

        Sleeping instead would still wake the loop for each packet, and aiohttp discards what it
        has buffered when a connection breaks.
        """
        transport = response.connection and response.connection.transport
        if not transport or transport.is_closing():
            return
        transport.pause_reading()
        loop = asyncio.get_running_loop()
        is_fast = bytes_per_second > _FAST_STREAM_BYTES_PER_SECOND
        if is_fast and not (self._paused or self._paused_briefly):
            self._paused_briefly.append(transport)
            loop.call_later(_FAST_READ_INTERVAL, _resume, self._paused_briefly)
            return
        if not self._paused:
            loop.call_later(READ_INTERVAL, _resume, self._paused)
        self._paused.append(transport)


def _resume(transports: list[asyncio.Transport]) -> None:
    for transport in transports:
        if not transport.is_closing():
            transport.resume_reading()
    transports.clear()


_by_loop: dict[asyncio.AbstractEventLoop, Connections] = {}


def current() -> Connections:
    loop = asyncio.get_running_loop()
    if loop not in _by_loop:
        _by_loop[loop] = Connections()
    return _by_loop[loop]


async def close() -> None:
    """Call this before a loop that has talked to vendors ends."""
    if connections := _by_loop.pop(asyncio.get_running_loop(), None):
        await connections.session.close()


def run(work: Awaitable[T]) -> T:
    """Talk to a vendor from a thread that has no event loop."""

    async def then_close() -> T:
        try:
            return await work
        finally:
            await close()

    return asyncio.run(then_close())


def latest_response() -> aiohttp.ClientResponse:
    """Return the aiohttp response behind the request that this task has just made."""
    return _latest_response.get()


def proxy_for(url: str) -> str | None:
    """Return the proxy that HTTPS_PROXY, HTTP_PROXY and NO_PROXY give this address."""
    parts = urlsplit(url)
    if urllib.request.proxy_bypass(parts.netloc):
        return None
    return urllib.request.getproxies().get(parts.scheme)


async def _note_response(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    response = await send(request)
    _latest_response.set(response)
    return response
