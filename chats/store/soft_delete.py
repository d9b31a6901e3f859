"""Soft-delete chats, however many there are."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from chats.models import ChatHisInfo, ChatInfo
from chats.store import rounds
from chats.store.batching import first_batch
from hub.base.database import Batched, atomically, run_whole
from hub.base.jobs import job
from hub.base.models import PendingJob, Status
from sessions.access import lock_session
from sessions.models import SessionInfo

_ROWS_PER_BATCH = 1000


def soft_delete_chats(chats: QuerySet[ChatInfo]) -> int:
    """Soft-delete the chats and their earlier answers, and return how many chats there were.

    The caller holds the session's lock, and then updates the cached rounds.
    """
    now = timezone.now()
    chats = chats.filter(status=Status.NORMAL)
    ChatHisInfo.objects.filter(chat_ref__in=chats).update(status=Status.DELETED, updated=now)
    return chats.update(status=Status.DELETED, updated=now, deleted_at=now)


class LaterChats(NamedTuple):
    """The chats of a node whose id is above `after`, and at most `last`."""

    node_id: str
    after: int
    last: int


@dataclass
class SoftDelete:
    """The soft delete of some of a session's chats, or of all of a deleted session's chats.

    The first batch goes with the caller's own transaction, and is nearly always the last. Any others
    follow in transactions of their own, and a job finishes them if the process dies.
    """

    session_pk: int
    only: LaterChats | None = None
    count: int = 0
    _recovery_job: PendingJob | None = None

    def begin(self, locked: SessionInfo) -> None:
        self.count = self._delete_batch(locked)
        if self._remaining().exists():
            self._recovery_job = finish_soft_delete.schedule_in(60, self.session_pk, self.only)

    def finish(self) -> Batched[int]:
        """Call this after the commit. It returns how many chats were deleted in all."""
        if self._recovery_job:
            yield from self.delete_remaining()
            atomically(PendingJob.objects.filter(pk=self._recovery_job.pk).delete)
        return self.count

    def delete_remaining(self) -> Batched[None]:
        while deleted := atomically(lambda: self._delete_batch(lock_session(self.session_pk))):
            self.count += deleted
            yield

    def _delete_batch(self, locked: SessionInfo | None) -> int:
        if locked is None:
            return 0
        batch = first_batch(self._remaining(), _ROWS_PER_BATCH)
        if not batch:
            return 0
        deleted = soft_delete_chats(self._remaining().filter(pk__lte=batch[-1]))
        if self.only:
            rounds.changed(locked, ChatInfo(pk=batch[0], node_id=self.only.node_id))
        return deleted

    def _remaining(self) -> QuerySet[ChatInfo]:
        chats = ChatInfo.objects.filter(session_ref=self.session_pk, status=Status.NORMAL)
        if only := self.only:
            chats = chats.filter(node_id=only.node_id, pk__gt=only.after, pk__lte=only.last)
        return chats.order_by("id")


@job("finish_soft_delete", waits=(60, 600, 3600))
def finish_soft_delete(session_pk: int, only: list[Any] | None) -> None:
    run_whole(SoftDelete(session_pk, LaterChats(*only) if only else None).delete_remaining())
    # An abandoned fork has no `deleted_at` yet, and would never be purged.
    abandoned_fork = SessionInfo.objects.filter(
        pk=session_pk, status=Status.DELETED, deleted_at=None
    )
    atomically(abandoned_fork.update, deleted_at=timezone.now())
