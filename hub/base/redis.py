"""Redis, for work that can be done without it.

After one failure nobody waits on it again. A thread of its own finds out when it is back.
"""

import logging
import threading
import time
from collections.abc import Callable
from functools import cache
from typing import TypeVar

from django.conf import settings
from django_redis import get_redis_connection
from redis import Redis, RedisError

logger = logging.getLogger(__name__)

T = TypeVar("T")

_outage = threading.Lock()  # This is held for as long as Redis is taken to be down.


def available() -> bool:
    return bool(settings.REDIS_URL) and not _outage.locked()


def attempt(work: Callable[[Redis], T]) -> T | None:
    """Return the work's result, or None if there is no Redis or it failed."""
    if not available():
        return None
    try:
        return work(client())
    except RedisError as error:
        report_failure(error)
        return None


def report_failure(error: Exception) -> None:
    if _outage.acquire(blocking=False):
        logger.warning("Redis failed, and is done without until it answers: %s", error)
        threading.Thread(target=_wait_for_recovery, name="redis-probe", daemon=True).start()


@cache
def client() -> Redis:
    connection: Redis = get_redis_connection()
    return connection


def _wait_for_recovery() -> None:
    while True:
        time.sleep(0.5)
        try:
            client().ping()
        except RedisError:
            continue
        logger.warning("Redis is back")
        _outage.release()
        return
