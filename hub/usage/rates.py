"""Counts by the minute: in Redis, and in this process alone while there is none."""

import math
import time
from functools import cache

from django.conf import settings
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage, RedisStorage
from limits.strategies import FixedWindowRateLimiter
from redis import Redis

from hub.base import redis
from hub.base.errors import Refusal

_here = FixedWindowRateLimiter(MemoryStorage())


def count(counter: str, most: int, *, name: str) -> None:
    """Count one more, or raise a 429 that gives this name as the limit."""
    rate = RateLimitItemPerMinute(most)

    def seconds_to_wait(limiter: FixedWindowRateLimiter) -> float:
        if limiter.hit(rate, counter):
            return 0
        return max(1, limiter.get_window_stats(rate, counter).reset_time - time.time())

    wait = redis.attempt(lambda client: seconds_to_wait(_shared(client)))
    if wait := seconds_to_wait(_here) if wait is None else wait:
        raise limit_reached(name, wait)


def forget(counter: str, most: int) -> None:
    _here.clear(RateLimitItemPerMinute(most), counter)
    redis.attempt(lambda client: _shared(client).clear(RateLimitItemPerMinute(most), counter))


def limit_reached(name: str, seconds: float) -> Refusal:
    wait = math.ceil(seconds)
    resets_at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(round(time.time() + seconds)))
    message = f"A limit is reached: {name}. Try again at {resets_at}."
    return Refusal(429, "limit_reached", message, limit=name, resets_at=resets_at, retry_after=wait)


@cache
def _shared(client: Redis) -> FixedWindowRateLimiter:
    return FixedWindowRateLimiter(
        RedisStorage(settings.REDIS_URL, connection_pool=client.connection_pool)
    )
