"""A run that has no worker: let go of it, claim it for this process, or end it."""

import logging

from django.db.models import F, QuerySet

from chats.models import ACTIVE, NO_WORKER, Run, State
from chats.pipeline import save_answer
from chats.pipeline.booking import book_estimate
from chats.pipeline.restarts import MAX_RESTARTS, may_be_taken_up
from chats.store.parts import draft_of
from chats.turn import INTERRUPTED, STOPPED, Ending
from hub.base.database import update_row
from hub.base.ids import new_revision
from sessions.access import lock_session
from sessions.models import SessionInfo

logger = logging.getLogger(__name__)


def release(runs: QuerySet[Run]) -> None:
    """Free runs whose process is gone. Should it wake up, the new revision locks it out."""
    runs.update(worker=NO_WORKER, restarts=F("restarts") + 1, revision=new_revision())


def forbid(run_id: str) -> None:
    """Once the run is released, it will be ended and not taken up."""
    Run.objects.filter(pk=run_id, state=State.RUNNING).update(restarts=MAX_RESTARTS)


def claim(run_id: str, worker: str) -> Run | None:
    """Return None if another process was quicker, or if the run cannot go on and has been ended."""
    locked = lock_active(run_id)
    if locked is None or locked[1].worker != NO_WORKER:
        return None
    session, run = locked
    if run.stop_requested:
        save_answer.end_from_store(session, run, STOPPED)
    elif not may_be_taken_up(run):
        logger.warning("Run %s is interrupted: its process is gone, and it cannot go on", run_id)
        save_answer.end_from_store(session, run, INTERRUPTED)
    else:
        usage = book_estimate(run, draft_of(run))
        update_row(run, worker=worker, revision=new_revision(), **usage)
        _ = run.usage  # It is read on the event loop, where no query may run.
        return run
    return None


def give_up(claimed: Run, ending: Ending) -> None:
    """End a run that was claimed, and whose turn then could not be built again."""
    locked = lock_active(claimed.pk)
    if locked and locked[1].revision == claimed.revision:
        save_answer.end_from_store(*locked, ending)


def stop_if_idle(run_id: str) -> None:
    """A run that waits, or has no worker, has no process that could be told to stop."""
    locked = lock_active(run_id)
    if locked and (locked[1].state == State.WAITING or locked[1].worker == NO_WORKER):
        save_answer.end_from_store(*locked, STOPPED)


def lock_active(run_id: str) -> tuple[SessionInfo, Run] | None:
    """Take the locks of a run that has not ended, in the order in which every writer takes them."""
    runs = Run.objects.filter(pk=run_id, state__in=ACTIVE)
    session = lock_session(runs.values_list("chat_ref__session_ref", flat=True).first() or 0)
    run = runs.select_for_update().first() if session else None
    return (session, run) if session and run else None
