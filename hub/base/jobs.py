"""Background work that must not be lost.

A job is a row, written in the transaction that calls for it. Celery is only told that it is there;
if that message is lost, or the worker dies, the sweep finds the row.

A row holds its job's name, so a name is stored data: changing one needs a migration.

While a try runs, a heartbeat keeps moving the row's `due` time ahead. So a job may take any time,
and its row becomes overdue only when its worker has gone silent.
"""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import Error as DatabaseError
from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from hub.base import background, prepared
from hub.base.models import PendingJob

logger = logging.getLogger(__name__)

_SOON = 60  # A longer wait is left to the sweep, rather than held in a Celery worker's memory.
_HEARTBEAT_SECONDS = 5.0
_UNKNOWN_JOB_SECONDS = 600
_GRACE_SECONDS = 15  # A worker that was cut off from the database has this long to beat again.


class TryAgain(Exception):
    """An expected failure. Its message is logged, so it must not quote a user."""


@dataclass(frozen=True)
class Job:
    name: str
    work: Callable[..., None]
    waits: Sequence[float]  # seconds before each try after the first
    timeout: float  # seconds without a heartbeat after which a try is taken to have died
    # This is called with the job's arguments if its last try died.
    on_lost: Callable[..., None] | None

    def schedule(self, *args: Any) -> None:
        self.schedule_in(0, *args)

    def schedule_in(self, seconds: float, *args: Any) -> PendingJob:
        pending = PendingJob(name=self.name, args=args, due=_seconds_from_now(seconds))
        prepared.insert(pending)
        if seconds < _SOON or not seconds:
            background.enqueue(run_job, pending.pk, 0, delay=seconds)
        return pending


_jobs: dict[str, Job] = {}


def job(
    name: str,
    *,
    waits: Sequence[float],
    timeout: float = 40,
    on_lost: Callable[..., None] | None = None,
) -> Callable[[Callable[..., None]], Job]:
    """The job's module must be among Celery's `imports` in the settings, for a worker to know it."""

    def register(work: Callable[..., None]) -> Job:
        _jobs[name] = Job(name, work, waits, timeout, on_lost)
        return _jobs[name]

    return register


@background.app.task(name="run_job")
def run_job(pk: int, tries: int) -> None:
    """`tries` is how many there have been. Of two messages for the same try, one does nothing."""
    unclaimed = PendingJob.objects.filter(pk=pk, tries=tries, running=False)
    if (pending := unclaimed.first()) is None:
        return
    if (definition := _jobs.get(pending.name)) is None:
        # A newer release may know it. Left overdue, such rows would fill every sweep.
        logger.warning("%s is put off: this process has no such job", pending)
        unclaimed.update(due=_seconds_from_now(_UNKNOWN_JOB_SECONDS))
        return
    if not unclaimed.update(
        tries=tries + 1, running=True, due=_seconds_from_now(definition.timeout)
    ):
        return
    # Should this try be taken for dead and wake up, it must not touch the row of the next one.
    row = PendingJob.objects.filter(pk=pk, tries=tries + 1)
    try:
        with _heartbeat(row, definition.timeout):
            if tries <= len(definition.waits):
                definition.work(*pending.args)
            else:
                logger.warning("%s is given up: its worker died during its last try", pending)
                if definition.on_lost:
                    definition.on_lost(*pending.args)
    except Exception as error:
        unexpected = not isinstance(error, TryAgain)
        why = "a fault" if unexpected else error
        logger.warning("%s, try %d: %s", pending, tries + 1, why, exc_info=unexpected)
        if tries < len(definition.waits):
            wait = definition.waits[tries]
            row.update(running=False, due=_seconds_from_now(wait))
            if wait < _SOON:
                background.enqueue(run_job, pk, tries + 1, delay=wait)
            return
    row.delete()


@background.app.task(name="run_overdue_jobs")
def run_overdue_jobs() -> None:
    overdue = PendingJob.objects.filter(due__lte=timezone.now())
    for pk, tries, running in overdue.order_by("due").values_list("pk", "tries", "running")[:500]:
        if not running:
            background.enqueue(run_job, pk, tries)
        # After a database outage a live worker is overdue too. Its next beat takes the row back.
        elif overdue.filter(pk=pk).update(running=False, due=_seconds_from_now(_GRACE_SECONDS)):
            background.enqueue(run_job, pk, tries, delay=_GRACE_SECONDS)


@contextmanager
def _heartbeat(row: QuerySet[PendingJob], timeout: float) -> Iterator[None]:
    ended = threading.Event()

    def beat() -> None:
        while not ended.wait(_HEARTBEAT_SECONDS):
            try:
                row.update(running=True, due=_seconds_from_now(timeout))
            except DatabaseError as error:
                logger.warning("A job's heartbeat cannot reach the database: %s", error)
            finally:
                connection.close()  # A new connection for each beat is never a stale one.

    thread = threading.Thread(target=beat, name="job-heartbeat", daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def _seconds_from_now(seconds: float) -> Any:
    return timezone.now() + timedelta(seconds=seconds)
