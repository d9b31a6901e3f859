"""All of a server's database work runs on a few threads, whose connections last.

Django under ASGI would open a connection for each request and hold it until the stream ends.
"""

import asyncio
import contextvars
import threading
import time
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext, suppress
from functools import partial
from queue import SimpleQueue
from typing import Any, ParamSpec, Self, TypeVar

from django.conf import settings
from django.db import OperationalError, close_old_connections, connection, transaction
from django.db.models import Model
from django.urls import get_script_prefix, set_script_prefix

from hub.base import fair_share
from hub.base.errors import Refusal

_TRIES = 10
_DEADLOCK = 1213
_CHECK_SECONDS = 0.25

P = ParamSpec("P")
T = TypeVar("T")

_thread = threading.local()


# Work of any size, as a generator that yields between two transactions or two batches of rows.
Batched = Generator[None, None, T]


class Pool:
    """Jobs start in order.

    A stranger's jobs run one at a time, and if the pool `is_metered`, within that stranger's share
    of time.
    """

    def __init__(self, name: str, threads: int, *, is_metered: bool = True) -> None:
        self._threads = ThreadPoolExecutor(threads, name, initializer=_limit_waits)
        self._is_metered = is_metered

    def run(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
        job = partial(work, *args, **kwargs)
        if share := fair_share.current.get():
            return asyncio.ensure_future(self._run_in_turn(share.queues[self], job))
        return asyncio.wrap_future(self._submit(job))

    async def run_batched(self, work: Batched[T]) -> T:
        """Each batch is a job of its own, so others get their turn, and cancelling ends the work."""
        while (end := await self.run(_advance, work)) is None:
            pass
        result: T = end.value
        return result

    async def _run_in_turn(self, queue: fair_share.WorkQueue, job: Callable[[], T]) -> T:
        loop, meter = asyncio.get_running_loop(), fair_share.Meter()

        def metered() -> T:
            with meter:
                return job()

        await queue.enter()
        result = self._submit(metered if self._is_metered else job)
        # A job that has begun runs on when it is cancelled, and keeps its place until it has ended.
        result.add_done_callback(lambda _: loop.call_soon_threadsafe(queue.leave, meter))
        return await asyncio.wrap_future(result)

    def _submit(self, work: Callable[[], T]) -> Future[T]:
        in_context = contextvars.copy_context().run  # which carries the trace
        if (lent := _lent_thread.get()) and (result := lent.submit(partial(in_context, work))):
            return result
        return self._threads.submit(in_context, _run_job, work, get_script_prefix())


class LentThread:
    """In its `with` block, and in tasks begun there, every pool's jobs run on the current thread.

    They then use its connection, and so see the transaction that a test has open.
    """

    def __init__(self) -> None:
        self._jobs: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()
        self._lock = threading.Lock()
        self._is_open = True

    def __enter__(self) -> Self:
        self._before = _lent_thread.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._is_open = False
        while not self._jobs.empty():
            self._run_next()
        _lent_thread.reset(self._before)

    def submit(self, job: Callable[[], T]) -> Future[T] | None:
        """Returns None once the thread has been taken back."""
        result: Future[T] = Future()
        with self._lock:
            if not self._is_open:
                return None
            self._jobs.put((result, job))
        return result

    def work_until(self, end: Future[T]) -> T:
        end.add_done_callback(lambda _: self._jobs.put(None))
        while not end.done():
            self._run_next()
        return end.result()

    def _run_next(self) -> None:
        if (waiting := self._jobs.get()) is None:
            return
        result, job = waiting
        if result.set_running_or_notify_cancel():
            try:
                result.set_result(job())
            except Exception as error:
                result.set_exception(error)


_lent_thread: contextvars.ContextVar[LentThread | None] = contextvars.ContextVar(
    "lent_thread", default=None
)


def run_whole(work: Batched[T]) -> T:
    """All of its batches, on this thread. This is for admin and for background tasks."""
    while (end := _advance(work)) is None:
        pass
    result: T = end.value
    return result


def _advance(work: Batched[Any]) -> StopIteration | None:
    try:
        return next(work)
    except StopIteration as end:
        return end


def _limit_waits() -> None:
    """On a server's threads, but not in a migration or an import, nothing waits on MySQL for long.

    `wait_timeout` also frees the locks of a host that has lost power in mid-transaction.
    """
    if connection.vendor == "mysql":
        options = connection.settings_dict["OPTIONS"]
        limits = f"{options['init_command']}, wait_timeout=25, innodb_lock_wait_timeout=5"
        options = {**options, "init_command": limits, "read_timeout": 30, "write_timeout": 30}
        connection.settings_dict = {**connection.settings_dict, "OPTIONS": options}


def _run_job(job: Callable[[], T], script_prefix: str) -> T:
    if script_prefix != "/":  # Django's `reverse` needs it, and it does not follow to a thread.
        set_script_prefix(script_prefix)
    _check_connection()
    return job()


def _check_connection() -> None:
    """After this the first query checks the connection, and replaces a dead one.

    Under load the check is a round trip wasted: no database restarts between two so close together.
    """
    now = time.monotonic()
    if connection.errors_occurred or now - getattr(_thread, "checked", 0) > _CHECK_SECONDS:
        close_old_connections()
        _thread.checked = now


# This one admits and saves turns. All that can take long has threads apart, to never hold one up.
pool = Pool("database", settings.HUB_DATABASE_THREADS)
bulk_pool = Pool("database-bulk", max(2, settings.HUB_DATABASE_THREADS // 2))
admin_pool = Pool("admin", 2)
# These wait for a reader's process, or for an index to catch up. Neither is a stranger's own time.
file_pool = Pool("files", 3, is_metered=False)
search_pool = Pool("search", 2, is_metered=False)

# SQLite has one writer, and makes the others sleep and poll. Waiting on a lock is quicker and fair.
_is_sqlite = settings.DATABASES["default"]["ENGINE"].endswith("sqlite3")
_writer = threading.Lock() if _is_sqlite else nullcontext()


def atomically(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """In a transaction, which is run again after a deadlock or a Conflict."""
    return retrying(lambda: try_atomically(work, *args, **kwargs))


def try_atomically(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """For work that cannot simply be run again: a deadlock is raised as a Conflict."""
    if connection.in_atomic_block:  # as in admin. SQLite's lock is held, and a deadlock undoes all
        # A test's transaction outlasts a refusal, so what was written before that is undone here.
        with transaction.atomic() if _lent_thread.get() else nullcontext():
            return work(*args, **kwargs)
    try:
        with _writer, transaction.atomic():
            return work(*args, **kwargs)
    except OperationalError as error:
        if error.args[0] == _DEADLOCK:
            raise Conflict from error
        raise


def update_row(row: Model, **values: Any) -> None:
    """Set these fields on the row and in the database. It is no error if the row has gone."""
    type(row)._base_manager.filter(pk=row.pk).update(**values)
    for name, value in values.items():
        setattr(row, name, value)


class Conflict(Exception):
    """Another transaction got there first. Reading again and starting over will settle it."""


def retrying(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    for _ in range(_TRIES):
        with suppress(Conflict):
            return work(*args, **kwargs)
    raise Refusal(409, "conflict", "Other requests keep changing this. Try again.")
