"""Fetch a web page and give its main text."""

import asyncio
import hashlib
import socket
import zlib
from contextlib import suppress
from functools import cache

import httpx
from django.conf import settings
from django.core.cache.backends.locmem import LocMemCache
from django.core.files.base import ContentFile

from agents.extraction import read_file_async
from agents.extraction.addresses import check_addresses, checked_url
from hub.base import database
from hub.base.errors import Refusal

_MAX_REDIRECTS = 5
_MAX_TEXT_BYTES = 1_000_000
_UNPACKED = ("gzip", "x-gzip", "deflate")
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_HEADERS = {"User-Agent": "ai-model-hub", "Accept-Encoding": "identity"}
_recent = LocMemCache("pages", {"TIMEOUT": 600, "OPTIONS": {"MAX_ENTRIES": 50}})
# A name's owner decides how long a look-up takes, and the loop's own threads find the vendors.
_resolvers = database.Pool("resolvers", 8, is_metered=False)
_certificates = cache(httpx.create_ssl_context)


async def page_text(address: str) -> str:
    """Raises Refusal."""
    url = checked_url(address)
    key = hashlib.sha256(str(url).encode()).hexdigest()
    if not (text := _recent.get(key)):
        try:
            async with asyncio.timeout(settings.HUB_FETCH_TIMEOUT):
                data, content_type = await _fetch(url)
        except TimeoutError:
            raise _failed(f"took over {settings.HUB_FETCH_TIMEOUT} s (HUB_FETCH_TIMEOUT)") from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError):
            raise _failed("cannot be reached") from None
        with await read_file_async(ContentFile(data, "The page"), page_type=content_type) as page:
            _recent.set(key, text := page.text(_MAX_TEXT_BYTES))
    return str(text)


async def _fetch(url: httpx.URL) -> tuple[bytes, str]:
    for _ in range(_MAX_REDIRECTS + 1):
        # A transport for each hop: a connection is to an address, and vouches for one name only.
        async with httpx.AsyncHTTPTransport(
            verify=await asyncio.to_thread(_certificates)
        ) as transport:
            response = await _send(transport, url)
            if response.has_redirect_location:
                url = checked_url(str(url.join(response.headers["Location"])))
            elif not response.is_success:
                raise _failed(f"answered {response.status_code}")
            else:
                return await _read_body(response), response.headers.get("Content-Type", "text/html")
    raise _failed(f"redirects more than {_MAX_REDIRECTS} times")


async def _send(transport: httpx.AsyncHTTPTransport, url: httpx.URL) -> httpx.Response:
    """To the very address that was checked, so that a second look-up cannot give another."""
    name = url.raw_host.decode()
    found = await _resolvers.run(socket.getaddrinfo, name, None, type=socket.SOCK_STREAM)
    *others, last = addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    check_addresses(url, addresses)

    async def send(address: str) -> httpx.Response:
        headers = _HEADERS | {"Host": url.netloc.decode()}
        extensions = {"sni_hostname": name, "timeout": {"connect": 5}}
        request = httpx.Request(
            "GET", url.copy_with(host=address), headers=headers, extensions=extensions
        )
        return await transport.handle_async_request(request)

    for address in others:
        with suppress(httpx.ConnectError, httpx.ConnectTimeout):
            return await send(address)
    return await send(last)


async def _read_body(response: httpx.Response) -> bytes:
    most, body = settings.HUB_MAX_PAGE_BYTES, bytearray()
    async for data in response.aiter_raw():
        body += data
        if len(body) > most:
            break
    page = bytes(body)
    # No compression was asked for. httpx would undo it on the event loop, to any size.
    if (encoding := response.headers.get("Content-Encoding", "identity").lower()) in _UNPACKED:
        page = await asyncio.to_thread(_unpacked, page, most + 1)
    elif "," in encoding:
        raise _failed("is compressed twice over")
    if max(len(body), len(page)) > most:
        raise _failed(f"is larger than {most} bytes (HUB_MAX_PAGE_BYTES)")
    return page


def _unpacked(data: bytes, max_bytes: int) -> bytes:
    try:
        return zlib.decompressobj(_GZIP_OR_ZLIB).decompress(data, max_bytes)
    except zlib.error:
        raise _failed("is damaged") from None


def _failed(why: str) -> Refusal:
    return Refusal(400, "page_unavailable", f"The page {why}.")
