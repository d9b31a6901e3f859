"""When a turn whose step broke may go on from its last commit."""

from datetime import timedelta

from django.utils import timezone

from chats.models import Run

MAX_RESTARTS = 3
MAX_AGE = timedelta(hours=1)


def may_restart(run: Run) -> bool:
    """The process that has the turn asks this, before it counts one more restart."""
    return run.restarts < MAX_RESTARTS and not _is_too_old(run)


def may_be_taken_up(run: Run) -> bool:
    """This is asked of a run that has no worker. Its restart, if it is one, has been counted."""
    if run.request is None or run.restarts > MAX_RESTARTS or _is_too_old(run):
        return False
    return run.recover or not (run.output_shown or run.draft)


def _is_too_old(run: Run) -> bool:
    return timezone.now() - (run.resumed or run.started) > MAX_AGE
