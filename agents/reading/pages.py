"""Fetch a web page and give its main text."""

import asyncio
import hashlib
import socket
from contextlib import suppress
from functools import cache

import httpx
from django.conf import settings
from django.core.cache.backends.locmem import LocMemCache

from agents.reading import read_text
from agents.reading.addresses import check_addresses, checked_url
from hub.base import database
from hub.base.errors import Refusal

_MOST_REDIRECTS = 5
_MOST_CHARS = 500_000
_HEADERS = {"User-Agent": "ai-model-hub", "Accept-Encoding": "identity"}
_recent = LocMemCache("pages", {"TIMEOUT": 600, "OPTIONS": {"MAX_ENTRIES": 50}})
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
        text = await database.file_pool.run(read_text, "The page", data, page_type=content_type)
        _recent.set(key, text := text[:_MOST_CHARS])
    return str(text)


async def _fetch(url: httpx.URL) -> tuple[bytes, str]:
    for _ in range(_MOST_REDIRECTS + 1):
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
    raise _failed(f"redirects more than {_MOST_REDIRECTS} times")


async def _send(transport: httpx.AsyncHTTPTransport, url: httpx.URL) -> httpx.Response:
    """To the very address that was checked, so that a second look-up cannot give another."""
    name = url.raw_host.decode()
    found = await asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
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
    if "," in response.headers.get("Content-Encoding", ""):
        raise _failed("is compressed twice over")
    body = bytearray()
    async for data in response.aiter_bytes():
        body += data
        if len(body) > settings.HUB_MAX_PAGE_BYTES:
            raise _failed(
                f"is larger than {settings.HUB_MAX_PAGE_BYTES} bytes (HUB_MAX_PAGE_BYTES)"
            )
    return bytes(body)


def _failed(why: str) -> Refusal:
    return Refusal(400, "page_unavailable", f"The page {why}.")
