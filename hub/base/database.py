"""All of a server's database work runs on a few threads, whose connections last.

Django under ASGI would open a connection for each request and hold it until the stream ends.
"""

import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from functools import partial
from typing import ParamSpec, TypeVar

from django.conf import settings
from django.db import close_old_connections, connection, transaction

from hub.base.errors import Refusal

_TRIES = 10

P = ParamSpec("P")
T = TypeVar("T")


class Pool:
    def __init__(self, name: str, threads: int) -> None:
        self._threads = ThreadPoolExecutor(threads, thread_name_prefix=name)

    def run(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
        job = partial(work, *args, **kwargs)
        in_context = contextvars.copy_context().run  # which carries the trace
        loop = asyncio.get_running_loop()
        return loop.run_in_executor(self._threads, in_context, _with_good_connection, job)


def _with_good_connection(job: Callable[[], T]) -> T:
    close_old_connections()  # the first query now checks the connection, and replaces a dead one
    return job()


pool = Pool("database", settings.HUB_DATABASE_THREADS)
admin_pool = Pool("admin", 2)  # apart, so that a slow report never holds up a turn

# SQLite has one writer, and makes the others sleep and poll. Waiting on a lock is quicker and fair.
_is_sqlite = settings.DATABASES["default"]["ENGINE"].endswith("sqlite3")
_writer = threading.Lock() if _is_sqlite else nullcontext()


def atomically(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    # Inside another transaction SQLite's own lock is held already, and `_writer` must come first.
    with nullcontext() if connection.in_atomic_block else _writer, transaction.atomic():
        return work(*args, **kwargs)


class Conflict(Exception):
    """Another transaction got there first. Reading again and starting over will settle it."""


def retrying(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    for _ in range(_TRIES):
        with suppress(Conflict):
            return work(*args, **kwargs)
    raise Refusal(409, "conflict", "Other requests keep changing this. Try again.")
