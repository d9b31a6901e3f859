"""Keep one stranger from taking more than a share of this process.

Limits on sizes bound one request. This bounds all of a stranger's requests together, whatever they
do: the threads work for one of them at a time, and time that is used is paid for by waiting. A
stranger who waits holds no thread. All of this lives on the event loop.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from weakref import WeakValueDictionary

from django.conf import settings

_FREE_SECONDS = 0.2  # This much work at once costs no wait, so ordinary use never waits.
_LONGEST_WAIT = 5  # Work may have been slow for a reason that is not the stranger's.
_LARGE_BODIES_AT_ONCE = 2


class Queue:
    """One stranger's work for one set of threads."""

    def __init__(self) -> None:
        self._lock = asyncio.Lock()
        self._paid_at = 0.0

    async def enter(self) -> None:
        await self._lock.acquire()
        try:
            if (wait := self._paid_at - _credit() - time.monotonic()) > 0:
                await asyncio.sleep(wait)
        except asyncio.CancelledError:
            self._lock.release()
            raise

    def leave(self, *, seconds_used: float) -> None:
        now = time.monotonic()
        paid_at = max(self._paid_at, now) + seconds_used / settings.HUB_TOKEN_TIME_SHARE
        self._paid_at = min(paid_at, now + _credit() + _LONGEST_WAIT)
        self._lock.release()


class Share:
    def __init__(self) -> None:
        self.open_requests = 0
        self.large_bodies = asyncio.Semaphore(_LARGE_BODIES_AT_ONCE)
        self.queues: defaultdict[Hashable, Queue] = defaultdict(Queue)

    @property
    def is_crowded(self) -> bool:
        return bool(self.open_requests > settings.HUB_TOKEN_REQUESTS_AT_ONCE)


# A turn's task inherits this from its request.
current: ContextVar[Share | None] = ContextVar("share", default=None)
_shares: WeakValueDictionary[str, Share] = WeakValueDictionary()
_remembered: dict[str, asyncio.TimerHandle] = {}


@contextmanager
def request_of(stranger: str) -> Iterator[Share | None]:
    """For as long as one request lasts. A caller who is no stranger has no name, and no share."""
    if not stranger:
        with unmetered():  # A connection's next request inherits the context of its last.
            yield None
        return
    share = _shares.setdefault(stranger, Share())
    share.open_requests += 1
    before = current.set(share)
    try:
        yield share
    finally:
        current.reset(before)
        share.open_requests -= 1
        _remember(stranger, share)


@contextmanager
def unmetered() -> Iterator[None]:
    """For work that must not wait, such as saving an answer."""
    before = current.set(None)
    try:
        yield
    finally:
        current.reset(before)


def _credit() -> float:
    return float(_FREE_SECONDS / settings.HUB_TOKEN_TIME_SHARE)


def _remember(stranger: str, share: Share) -> None:
    """A timer holds on to the share until all that it can owe has been paid."""
    if earlier := _remembered.get(stranger):
        earlier.cancel()
    _remembered[stranger] = asyncio.get_running_loop().call_later(
        _credit() + _LONGEST_WAIT, _remembered.pop, stranger, share
    )
