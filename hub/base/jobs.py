"""Background work that must not be lost.

A job is a row, written in the transaction that calls for it. Celery is only told that it is there;
if that message is lost, or the worker dies, the sweep finds the row.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import F
from django.utils import timezone
from django.utils.module_loading import import_string

from hub.base import background, prepared
from hub.base.models import PendingJob

logger = logging.getLogger(__name__)

_SOON = 60  # a longer wait is left to the sweep, rather than held in a worker's memory


class TryAgain(Exception):
    """An expected failure. Its message is logged, so it must not quote a user."""


@dataclass(frozen=True)
class Job:
    work: Callable[..., None]
    waits: Sequence[float]  # seconds before each try after the first
    patience: float  # seconds after which a try is taken to have died

    @property
    def name(self) -> str:
        return f"{self.work.__module__}.{self.work.__name__}"

    def schedule(self, *args: Any) -> None:
        self.schedule_in(0, *args)

    def schedule_in(self, seconds: float, *args: Any) -> PendingJob:
        pending = PendingJob(name=self.name, args=args, due=_in(seconds))
        prepared.insert(pending)
        if seconds < _SOON or not seconds:
            background.enqueue(run_job, pending.pk, 0, delay=seconds)
        return pending


def job(*, waits: Sequence[float], patience: float = 600) -> Callable[[Callable[..., None]], Job]:
    return lambda work: Job(work, waits, patience)


@background.app.task
def run_job(pk: int, tries: int) -> None:
    """`tries` is how many there have been. Of two messages for the same try, one does nothing."""
    row = PendingJob.objects.filter(pk=pk)
    if (pending := row.first()) is None:
        return
    definition: Job = import_string(pending.name)
    if not row.filter(tries=tries).update(tries=F("tries") + 1, due=_in(definition.patience)):
        return
    try:
        if tries <= len(definition.waits):  # else its last try died
            definition.work(*pending.args)
    except Exception as error:
        unexpected = not isinstance(error, TryAgain)
        why = "a fault" if unexpected else error
        logger.warning("%s, try %d: %s", pending, tries + 1, why, exc_info=unexpected)
        if tries < len(definition.waits):
            wait = definition.waits[tries]
            row.update(due=_in(wait))
            if wait < _SOON:
                background.enqueue(run_job, pk, tries + 1, delay=wait)
            return
    row.delete()


@background.app.task
def run_overdue_jobs() -> None:
    overdue = PendingJob.objects.filter(due__lte=timezone.now()).order_by("due")
    for pk, tries in overdue.values_list("pk", "tries")[:500]:
        background.enqueue(run_job, pk, tries)


def _in(seconds: float) -> Any:
    return timezone.now() + timedelta(seconds=seconds)
