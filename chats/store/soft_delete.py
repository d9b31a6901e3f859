"""Mark chats as deleted, however many there are."""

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
    """With their earlier answers. The caller holds the session's lock, and tells `history`."""
    now, chats = timezone.now(), chats.filter(status=Status.NORMAL)
    ChatHisInfo.objects.filter(chat_ref__in=chats).update(status=Status.DELETED, updated=now)
    return chats.update(status=Status.DELETED, updated=now, deleted_at=now)


class LaterChats(NamedTuple):
    """Those of a node with an id above `after`, and up to `last`."""

    node_id: str
    after: int
    last: int


@dataclass
class SoftDelete:
    """Of some chats of a session, or of all of a deleted session's.

    The first batch goes with the caller's own transaction, and is nearly always the last. Any others
    follow in transactions of their own, and a job finishes them if the process dies.
    """

    session_pk: int
    only: LaterChats | None = None
    count: int = 0
    _backstop: PendingJob | None = None

    def begin(self, locked: SessionInfo) -> None:
        self.count = self._mark_batch(locked)
        if self._unmarked().exists():
            self._backstop = finish_soft_delete.schedule_in(60, self.session_pk, self.only)

    def finish(self) -> Batched[int]:
        """After the commit. Returns how many chats were marked in all."""
        if self._backstop:
            yield from self.mark_all()
            atomically(PendingJob.objects.filter(pk=self._backstop.pk).delete)
        return self.count

    def mark_all(self) -> Batched[None]:
        while marked := atomically(lambda: self._mark_batch(lock_session(self.session_pk))):
            self.count += marked
            yield

    def _mark_batch(self, locked: SessionInfo | None) -> int:
        if locked is None or not (batch := first_batch(self._unmarked(), _ROWS_PER_BATCH)):
            return 0
        marked = soft_delete_chats(self._unmarked().filter(pk__lte=batch[-1]))
        if self.only:
            rounds.changed(locked, ChatInfo(pk=batch[0], node_id=self.only.node_id))
        return marked

    def _unmarked(self) -> QuerySet[ChatInfo]:
        chats = ChatInfo.objects.filter(session_ref=self.session_pk, status=Status.NORMAL)
        if only := self.only:
            chats = chats.filter(node_id=only.node_id, pk__gt=only.after, pk__lte=only.last)
        return chats.order_by("id")


@job("finish_soft_delete", waits=(60, 600, 3600))
def finish_soft_delete(session_pk: int, only: list[Any] | None) -> None:
    run_whole(SoftDelete(session_pk, LaterChats(*only) if only else None).mark_all())
    # A fork that was given up has no such time yet, and would never be purged.
    given_up = SessionInfo.objects.filter(pk=session_pk, status=Status.DELETED, deleted_at=None)
    atomically(given_up.update, deleted_at=timezone.now())
