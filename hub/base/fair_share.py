"""Keep one stranger from taking more than a share of this process.

Limits on sizes bound one request. This bounds all of a stranger's requests together, whatever they
do: the threads work for one of them at a time, and time that is used is paid for by waiting. A
stranger who waits holds no thread.

Threads alone do not keep work apart, as all of them need Python's lock. So a stranger's work also
pauses every few milliseconds, wherever it calls `give_way`.
"""

import asyncio
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar
from weakref import WeakValueDictionary

from django.conf import settings
from django.db import connection

T = TypeVar("T")

# This much work at once costs no more than its pauses, so ordinary use never waits.
_FREE_SECONDS = 0.2
_LONGEST_WAIT = 5  # Work may have been slow for a reason that is not the stranger's.
_SLICE_SECONDS = 0.003
_LONGEST_PAUSE = 0.05
_REMEMBERED_SECONDS = 60  # This is longer than any wait below.

# Three costs cannot be cut into slices, so they are made rare. The first is parsing a large body.
_LARGE_BODIES_AT_ONCE = 2
_HARMLESS_STALL = 0.008
# The wait is this many times the part of a stall that is above the harmless length.
_WAIT_FOR_A_STALL = 400
_LONGEST_WAIT_FOR_A_STALL = 20
# The second is encoding a large prompt.
_LARGE_PROMPT_BYTES = 4 * 2**20
_PROMPT_BYTES_PER_SECOND = 2 * 2**20
# The third is writing a large file.
_FREE_WRITTEN_BYTES = 10 * 2**20
_WRITTEN_BYTES_PER_SECOND = 5 * 2**20

# A turn takes Python's lock again after each query, and would wait 5 ms for a busy thread each time.
# Switching sooner costs every turn a tenth more, so it is done only while a stranger's work runs.
_QUICK_SWITCH_SECONDS = 0.0001
_USUAL_SWITCH_SECONDS = sys.getswitchinterval()

_thread = threading.local()
_running: set["Meter"] = set()


class Meter:
    """Times one of a stranger's work items, on its thread."""

    def __init__(self) -> None:
        self.seconds_used = self.last_slice = self._slice_began = 0.0

    def __enter__(self) -> None:
        _thread.meter = self
        self._slice_began = time.monotonic()
        _running.add(self)
        sys.setswitchinterval(_QUICK_SWITCH_SECONDS)

    def __exit__(self, *_: object) -> None:
        _thread.meter = None
        _running.remove(self)
        if not _running:
            sys.setswitchinterval(_USUAL_SWITCH_SECONDS)
        self._end_slice()

    def pause_if_due(self) -> None:
        # In a transaction, others may be waiting for its locks.
        if time.monotonic() - self._slice_began > _SLICE_SECONDS and not connection.in_atomic_block:
            self._end_slice()
            time.sleep(_pause_after(self.last_slice))
            self._slice_began = time.monotonic()

    def _end_slice(self) -> None:
        self.last_slice = time.monotonic() - self._slice_began
        self.seconds_used += self.last_slice


def give_way() -> None:
    """Call this between the pieces of work whose size a user chooses. It costs a key nothing."""
    if meter := getattr(_thread, "meter", None):
        meter.pause_if_due()


def give_way_between(items: Iterable[T]) -> Iterator[T]:
    for item in items:
        give_way()
        yield item


class WorkQueue:
    """One stranger's work items for one pool of threads. It is used on the event loop."""

    def __init__(self) -> None:
        self._lock = asyncio.Lock()
        self._paid_at = self._paused_until = 0.0

    async def enter(self) -> None:
        await self._lock.acquire()
        try:
            may_start_at = max(self._paid_at - _credit(), self._paused_until)
            if (wait := may_start_at - time.monotonic()) > 0:
                await asyncio.sleep(wait)
        except asyncio.CancelledError:
            self._lock.release()
            raise

    def hold_back(self, seconds: float) -> None:
        """Delay the next item.

        The running item calls this for a cost that its time does not show.
        """
        self._paused_until = time.monotonic() + seconds

    def leave(self, meter: Meter) -> None:
        now = time.monotonic()
        paid_at = max(self._paid_at, now) + meter.seconds_used / settings.HUB_TOKEN_TIME_SHARE
        self._paid_at = min(paid_at, now + _credit() + _LONGEST_WAIT)
        self._paused_until = max(self._paused_until, now + _pause_after(meter.last_slice))
        self._lock.release()


class Share:
    def __init__(self) -> None:
        self.open_requests = 0
        self.large_bodies = asyncio.Semaphore(_LARGE_BODIES_AT_ONCE)
        self.queues: defaultdict[Hashable, WorkQueue] = defaultdict(WorkQueue)
        self.next_large_body_at = self.next_large_prompt_at = 0.0

    async def wait_for_large_body(self) -> None:
        await asyncio.sleep(max(0, self.next_large_body_at - time.monotonic()))

    @property
    def excess_requests(self) -> int:
        return max(0, self.open_requests - int(settings.HUB_TOKEN_REQUESTS_AT_ONCE))


# A turn's task inherits this from its request.
current: ContextVar[Share | None] = ContextVar("share", default=None)
_shares: WeakValueDictionary[str, Share] = WeakValueDictionary()
_remembered: dict[str, asyncio.TimerHandle] = {}


@contextmanager
def request_of(stranger: str) -> Iterator[Share | None]:
    """Count one open request of the stranger's. Any other caller has no name here, and no share."""
    if not stranger:
        with unmetered():  # A connection's next request inherits the context of its last.
            yield None
        return
    share = _shares.setdefault(stranger, Share())
    share.open_requests += 1
    context_token = current.set(share)
    try:
        yield share
    finally:
        current.reset(context_token)
        share.open_requests -= 1
        _remember(stranger, share)


@contextmanager
def unmetered() -> Iterator[None]:
    """Run work that must not wait, such as saving an answer, outside the stranger's share."""
    context_token = current.set(None)
    try:
        yield
    finally:
        current.reset(context_token)


async def space_out_prompt(size: int) -> None:
    """Wait until the stranger may send another large prompt.

    Encoding megabytes of images cannot give way, so it is made rare.
    """
    if size > _LARGE_PROMPT_BYTES and (share := current.get()):
        await asyncio.sleep(max(0, share.next_large_prompt_at - time.monotonic()))
        share.next_large_prompt_at = time.monotonic() + size / _PROMPT_BYTES_PER_SECOND


def pay_for_writing(size: int, pool: Hashable) -> None:
    """Delay the stranger's next item in this pool, as heavy writes slow everyone's commits."""
    if size > _FREE_WRITTEN_BYTES and (share := current.get()):
        share.queues[pool].hold_back((size - _FREE_WRITTEN_BYTES) / _WRITTEN_BYTES_PER_SECOND)


@contextmanager
def measure_stall() -> Iterator[None]:
    """Time one call that cannot give way. If it is long, the stranger's next large body waits."""
    began = time.thread_time()
    try:
        yield
    finally:
        excess = time.thread_time() - began - _HARMLESS_STALL
        share = current.get()
        if share and excess > 0:
            wait = min(excess * _WAIT_FOR_A_STALL, _LONGEST_WAIT_FOR_A_STALL)
            share.next_large_body_at = max(share.next_large_body_at, time.monotonic()) + wait


def _pause_after(seconds: float) -> float:
    return min(2 * seconds, _LONGEST_PAUSE)


def _credit() -> float:
    return float(_FREE_SECONDS / settings.HUB_TOKEN_TIME_SHARE)


def _remember(stranger: str, share: Share) -> None:
    """A timer holds on to the share until all that it can owe has been paid."""
    if earlier := _remembered.get(stranger):
        earlier.cancel()
    _remembered[stranger] = asyncio.get_running_loop().call_later(
        _REMEMBERED_SECONDS, _remembered.pop, stranger, share
    )
