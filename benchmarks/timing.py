"""Time plain requests: many at once for a rate, or one at a time for a median."""

import asyncio
import itertools
import statistics
import time
from collections.abc import Callable
from typing import Any

import aiohttp
import uvloop

Request = Callable[[int], dict[str, Any]]  # the arguments of the n-th request


def rate(request: Request, count: int = 6000, at_once: int = 16) -> float:
    """Requests a second."""
    _timings(request, count // 10, at_once)
    began = time.perf_counter()
    _timings(request, count, at_once)
    return count / (time.perf_counter() - began)


def median_ms(request: Request, count: int = 200) -> float:
    return statistics.median(_timings(request, count, 1)) * 1000


def _timings(request: Request, count: int, at_once: int) -> list[float]:
    numbers, timings = itertools.count(), []

    async def user(http: aiohttp.ClientSession) -> None:
        while (number := next(numbers)) < count:
            arguments, began = {"method": "GET", **request(number)}, time.perf_counter()
            async with http.request(**arguments) as response:
                body = await response.read()
            if not response.ok:
                raise RuntimeError(f"{arguments['url']}: {response.status} {body[:300]!r}")
            timings.append(time.perf_counter() - began)

    async def run() -> None:
        async with aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar()) as http:
            await asyncio.gather(*(user(http) for _ in range(at_once)))

    uvloop.run(run())
    return timings
