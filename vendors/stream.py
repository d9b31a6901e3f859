"""Turn a response's bytes into chunks. Server-sent events and NDJSON are both read by line."""

import asyncio
import contextlib
import re
import time
from collections.abc import AsyncIterator
from typing import Protocol, TypeVar

import aiohttp
import httpx
import httpx2
import msgspec

from vendors import connections
from vendors.errors import Kind, VendorError
from vendors.types import Chunk, TakeChunk

MAX_LINE_BYTES = 32 * 2**20
# Some vendors give a finish reason for an answer that they have broken off.
_BAD_FINISHES = (
    (Kind.CONTENT_FILTER, "filter|safety|sensitive|recitation"),
    (Kind.BAD_STREAM, "error|abort|cancel|insufficient|unload"),
)
_TIMEOUTS = (httpx.TimeoutException, httpx2.TimeoutException, TimeoutError)
_CONNECT_TIMEOUTS = (httpx.ConnectTimeout, httpx2.ConnectTimeout)
NETWORK_ERRORS = (httpx.HTTPError, httpx2.HTTPError, aiohttp.ClientError, OSError)
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError)

T = TypeVar("T")


class Lines:
    """Splits at LF alone. Splitting text into lines would also cut at a U+2028 inside JSON."""

    def __init__(self) -> None:
        self.unfinished = bytearray()

    def feed(self, data: bytes) -> list[bytes]:
        lines = data.split(b"\n")
        rest = lines.pop()
        if lines and self.unfinished:
            lines[0] = bytes(self.unfinished) + lines[0]
            self.unfinished.clear()
        self.unfinished += rest
        if len(self.unfinished) > MAX_LINE_BYTES:
            raise VendorError(Kind.BAD_STREAM, f"A line of over {MAX_LINE_BYTES} bytes.")
        return lines


class LineReader(Protocol):
    def __call__(self, line: bytes, chunk: Chunk, /) -> bool:
        """Add what the line holds to the chunk. True if the vendor says that it is the last."""


async def read_chunks(
    response: httpx.Response | httpx2.Response, read: LineReader, take: TakeChunk
) -> None:
    """Hand over one chunk for each read, and raise unless the vendor said why it finished."""
    pool, raw = connections.current(), connections.latest_response()
    # Unless there is something to unpack, httpx's four layers would only slow each read.
    body = response.aiter_bytes() if "Content-Encoding" in raw.headers else raw.content.iter_any()
    lines = Lines()
    finish_reason, flowing, last = "", False, False
    try:
        while not last:
            began = time.perf_counter()
            data = await anext(body, b"")
            pace = len(data) / (time.perf_counter() - began + 1e-6)
            # At the end, a line feed releases a last line that had none.
            chunk, last, error = _read_lines(lines.feed(data or b"\n"), read)
            last = last or not data
            finish_reason = chunk.finish_reason or finish_reason
            flowing = flowing or bool(chunk.text or chunk.reasoning)
            take(chunk)
            if error:
                raise error
            if flowing and not finish_reason:
                pool.rest(raw, bytes_a_second=pace)
        if not raw.content.is_eof():
            await _drain(body)
    except NETWORK_ERRORS as error:
        if not finish_reason:  # with one, the answer is whole and only its usage may be missing
            raise network_failure(error, otherwise=Kind.BAD_STREAM) from error
    if not finish_reason:
        raise VendorError(Kind.BAD_STREAM, "The stream ended with no finish reason.")
    for kind, sign in _BAD_FINISHES:
        if re.search(sign, finish_reason, re.IGNORECASE):
            raise VendorError(kind, f"The finish reason was {finish_reason[:64]}.")


def network_failure(error: BaseException, *, otherwise: Kind) -> VendorError:
    kind = Kind.TIMEOUT if isinstance(error, _TIMEOUTS) else otherwise
    failure = VendorError(kind, f"{type(error).__name__}: {error}")
    # Nobody wants to sit through minutes of silence a second time.
    failure.may_pass = kind is not Kind.TIMEOUT or isinstance(error, _CONNECT_TIMEOUTS)
    return failure


def decoded(body: bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(body, type=shape)
    except _UNREADABLE as error:
        raise VendorError(Kind.BAD_STREAM, str(error)) from None


def _read_lines(lines: list[bytes], read: LineReader) -> tuple[Chunk, bool, VendorError | None]:
    """An error is returned, not raised, so that the text before it is not lost."""
    chunk = Chunk()
    try:
        for line in lines:
            if line and read(line, chunk):
                return chunk, True, None
    except VendorError as error:
        return chunk, True, error
    except _UNREADABLE as error:
        return chunk, True, VendorError(Kind.BAD_STREAM, str(error))
    return chunk, False, None


async def _drain(body: AsyncIterator[bytes]) -> None:
    """A connection is used again only if its response was read to the end."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(0.1):
            async for _ in body:
                pass
