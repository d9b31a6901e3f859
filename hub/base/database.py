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


# This is work of any size, as a generator that yields between two transactions or batches of rows.
Batched = Generator[None, None, T]


class Pool:
    """A set of threads, on which work items start in order.

    A stranger's items run one at a time. If the pool `is_metered`, they also stay within that
    stranger's share of time.
    """

    def __init__(self, name: str, threads: int, *, is_metered: bool = True) -> None:
        self._threads = ThreadPoolExecutor(threads, name, initializer=_limit_waits)
        self._is_metered = is_metered

    def run(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
        item = partial(work, *args, **kwargs)
        if share := fair_share.current.get():
            return asyncio.ensure_future(self._run_queued(share.queues[self], item))
        return asyncio.wrap_future(self._submit(item))

    async def run_batched(self, work: Batched[T]) -> T:
        """Run each batch as a separate work item.

        Others can then run between the batches, and cancelling ends the work.
        """
        while (end := await self.run(_advance, work)) is None:
            pass
        result: T = end.value
        return result

    async def _run_queued(self, queue: fair_share.WorkQueue, item: Callable[[], T]) -> T:
        loop = asyncio.get_running_loop()
        meter = fair_share.Meter()

        def metered() -> T:
            with meter:
                return item()

        await queue.enter()
        result = self._submit(metered if self._is_metered else item)
        # An item that has begun runs on when it is cancelled, and keeps its place until it ends.
        result.add_done_callback(lambda _: loop.call_soon_threadsafe(queue.leave, meter))
        return await asyncio.wrap_future(result)

    def _submit(self, work: Callable[[], T]) -> Future[T]:
        in_context = contextvars.copy_context().run  # The context carries the trace.
        if (lent := _lent_thread.get()) and (result := lent.submit(partial(in_context, work))):
            return result
        return self._threads.submit(in_context, _run_item, work, get_script_prefix())


class LentThread:
    """In its `with` block, and in tasks begun there, every pool's work runs on the current thread.

    The work then uses that thread's connection, and so sees the transaction that a test has open.
    """

    def __init__(self) -> None:
        self._items: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()
        self._lock = threading.Lock()
        self._is_open = True

    def __enter__(self) -> Self:
        self._context_token = _lent_thread.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._is_open = False
        while not self._items.empty():
            self._run_next()
        _lent_thread.reset(self._context_token)

    def submit(self, item: Callable[[], T]) -> Future[T] | None:
        """Returns None once the thread has been taken back."""
        result: Future[T] = Future()
        with self._lock:
            if not self._is_open:
                return None
            self._items.put((result, item))
        return result

    def work_until(self, end: Future[T]) -> T:
        end.add_done_callback(lambda _: self._items.put(None))
        while not end.done():
            self._run_next()
        return end.result()

    def _run_next(self) -> None:
        if (waiting := self._items.get()) is None:
            return
        result, item = waiting
        if result.set_running_or_notify_cancel():
            try:
                result.set_result(item())
            except Exception as error:
                result.set_exception(error)


_lent_thread: contextvars.ContextVar[LentThread | None] = contextvars.ContextVar(
    "lent_thread", default=None
)


def run_whole(work: Batched[T]) -> T:
    """Run all of the batches on this thread. This is for admin and for background tasks."""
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


def _run_item(item: Callable[[], T], script_prefix: str) -> T:
    if script_prefix != "/":  # Django's `reverse` needs it, and it does not follow to a thread.
        set_script_prefix(script_prefix)
    _check_connection()
    return item()


def _check_connection() -> None:
    """Make the next query check the connection, and replace it if it is dead.

    The check costs a round trip, so it is skipped if the last one was only a moment ago.
    """
    now = time.monotonic()
    if connection.errors_occurred or now - getattr(_thread, "checked", 0) > _CHECK_SECONDS:
        close_old_connections()
        _thread.checked = now


# This pool admits and saves turns. Slow work has other pools, so that it never delays a turn.
pool = Pool("database", settings.HUB_DATABASE_THREADS)
bulk_pool = Pool("database-bulk", max(2, settings.HUB_DATABASE_THREADS // 2))
admin_pool = Pool("admin", 2)
# These wait for a reader's process, or for an index to catch up. Neither is a stranger's own time.
file_pool = Pool("files", 3, is_metered=False)
search_pool = Pool("search", 2, is_metered=False)

# SQLite has one writer, and makes the others sleep and poll. Waiting on a lock is quicker and fair.
_is_sqlite = settings.DATABASES["default"]["ENGINE"].endswith("sqlite3")
_write_lock = threading.Lock() if _is_sqlite else nullcontext()


def atomically(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run the work in a transaction, and again after a deadlock or a Conflict."""
    return retrying(lambda: try_atomically(work, *args, **kwargs))


def try_atomically(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run the work in a transaction, only once. A deadlock is raised as a Conflict."""
    # Admin has a transaction open already. That holds SQLite's lock, and a deadlock undoes it all.
    if connection.in_atomic_block:
        # A test's transaction outlasts a refusal, so what was written before that is undone here.
        with transaction.atomic() if _lent_thread.get() else nullcontext():
            return work(*args, **kwargs)
    try:
        with _write_lock, transaction.atomic():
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
