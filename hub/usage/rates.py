"""Counts by the minute and by the day: in Redis, and in this process alone while there is none."""

import time
from functools import cache

from django.conf import settings
from django.utils import timezone
from limits import RateLimitItemPerDay, RateLimitItemPerMinute
from limits.storage import MemoryStorage, RedisStorage
from limits.strategies import FixedWindowRateLimiter
from redis import Redis

from hub.base import redis
from hub.base.errors import limit_reached

_SECONDS_PER_DAY = 24 * 3600

_local_minutes = FixedWindowRateLimiter(MemoryStorage())
# A storage looks through all its counters after each hit, and a day's counters are many.
_local_days = FixedWindowRateLimiter(MemoryStorage())


def count(counter: str, limit: int, *, name: str) -> None:
    """Count one more, or raise a 429 that gives this name as the limit."""
    rate = RateLimitItemPerMinute(limit)

    def seconds_to_wait(limiter: FixedWindowRateLimiter) -> float:
        if limiter.hit(rate, counter):
            return 0
        return max(1, limiter.get_window_stats(rate, counter).reset_time - time.time())

    wait = redis.attempt(lambda client: seconds_to_wait(_shared(client)))
    if wait is None:
        wait = seconds_to_wait(_local_minutes)
    if wait:
        raise limit_reached(name, wait)


def forget(counter: str, limit: int) -> None:
    _local_minutes.clear(RateLimitItemPerMinute(limit), counter)
    redis.attempt(lambda client: _shared(client).clear(RateLimitItemPerMinute(limit), counter))


def add_today(counter: str, limit: int, amount: int) -> None:
    """Add to what has been used in this UTC day, also past `limit`."""
    rate = RateLimitItemPerDay(limit)
    day = str(timezone.now().date())

    def add(limiter: FixedWindowRateLimiter) -> bool:
        return limiter.hit(rate, counter, day, cost=amount)

    if amount and redis.attempt(lambda client: add(_shared(client))) is None:
        add(_local_days)


def check_today(counter: str, limit: int, *, name: str) -> None:
    """Raise a 429 that gives this name as the limit, if `limit` has been used in this UTC day."""
    rate = RateLimitItemPerDay(limit)
    now = timezone.now()

    def has_room(limiter: FixedWindowRateLimiter) -> bool:
        return limiter.test(rate, counter, str(now.date()))

    has_room_in_redis = redis.attempt(lambda client: has_room(_shared(client)))
    if has_room_in_redis is False or not has_room(_local_days):
        raise limit_reached(name, _SECONDS_PER_DAY - now.timestamp() % _SECONDS_PER_DAY)


@cache
def _shared(client: Redis) -> FixedWindowRateLimiter:
    return FixedWindowRateLimiter(
        RedisStorage(settings.REDIS_URL, connection_pool=client.connection_pool)
    )
