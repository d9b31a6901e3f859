"""Soft deletes, which also reach all that belongs to the deleted row. Text is purged later."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone

from chats.jobs.titles import rename_if_named_after
from chats.models import ChatInfo
from chats.runtime.turns import stop_turns
from chats.store import rounds, rounds_cache
from chats.store.batching import first_batch
from chats.store.soft_delete import SoftDelete, soft_delete_chats
from hub.base import background
from hub.base.database import Batched, atomically, run_whole, update_row
from hub.base.models import Status
from hub.tenants.models import Tenant
from sessions.access import lock_session
from sessions.models import SessionInfo

_BATCH = 500


def delete_session(session: SessionInfo, *, if_idle_since: datetime | None = None) -> int:
    return run_whole(delete_session_in_batches(session, if_idle_since=if_idle_since))


def delete_session_in_batches(
    session: SessionInfo, *, if_idle_since: datetime | None = None, stops_turns: bool = True
) -> Batched[int]:
    """Delete the session, and return how many chats were deleted with it."""

    def delete() -> SoftDelete:
        locked = lock_session(session.pk)
        soft_delete = SoftDelete(session.pk)
        if locked is None or locked.status or (if_idle_since and locked.updated > if_idle_since):
            return soft_delete
        update_row(
            locked,
            status=Status.DELETED,
            deleted_at=timezone.now(),
            **locked.next_revisions(None),
        )
        rounds_cache.drop(locked, locked.chats.values_list("node_id", flat=True).distinct())
        locked.summaries.all().delete()
        if stops_turns:
            stop_turns(locked.chats.all())
        soft_delete.begin(locked)
        return soft_delete

    begun = atomically(delete)
    return (yield from begun.finish())


def delete_chats(chats: Iterable[ChatInfo]) -> int:
    by_session = defaultdict(list)
    for chat in chats:
        by_session[chat.session_ref_id].append(chat)

    def delete() -> int:
        # Sessions are locked in a fixed order, so that two deletes cannot deadlock.
        return sum(_delete_from(pk, by_session[pk]) for pk in sorted(by_session))

    return atomically(delete)


def _delete_from(session_pk: int, chats: list[ChatInfo]) -> int:
    session = lock_session(session_pk)
    if session is None:
        return 0
    rows = session.chats.filter(pk__in=[chat.pk for chat in chats])
    stop_turns(rows)
    count = soft_delete_chats(rows)
    rename_if_named_after(session, min(chats, key=lambda chat: chat.pk))
    oldest_in_node = {chat.node_id: chat for chat in sorted(chats, key=lambda chat: -chat.pk)}
    for chat in oldest_in_node.values():
        rounds.changed(session, chat)
    return count


@background.app.task(name="purge_deleted")
def purge_deleted() -> None:
    """Remove deleted rows for good.

    Rows that were imported as deleted have no `deleted_at`, and stay.
    """
    cutoff = timezone.now() - timedelta(days=settings.HUB_PURGE_AFTER_DAYS)
    chats = ChatInfo.objects.filter(status=Status.DELETED, deleted_at__lte=cutoff)
    while batch := first_batch(chats, _BATCH):
        atomically(ChatInfo.objects.filter(pk__in=batch).only("pk").delete)
    sessions = SessionInfo.objects.filter(status=Status.DELETED, deleted_at__lte=cutoff)
    while batch := list(sessions.values_list("pk", flat=True)[:_BATCH]):
        due = SessionInfo.objects.filter(pk__in=batch)
        staying = ChatInfo.objects.filter(session_ref__in=batch, deleted_at=None)
        with_staying_chats = list(staying.values_list("session_ref", flat=True))
        due.filter(pk__in=with_staying_chats).update(session_name=None, deleted_at=None)
        atomically(due.exclude(pk__in=with_staying_chats).only("pk").delete)


@background.app.task(name="apply_retention")
def apply_retention() -> None:
    tenants = Tenant.objects.filter(retention_days__gt=0)
    for tenant, days in tenants.values_list("pk", "retention_days"):
        cutoff = timezone.now() - timedelta(days=days or 0)
        idle = SessionInfo.objects.filter(tenant=tenant, status=Status.NORMAL, updated__lte=cutoff)
        while batch := list(idle[:_BATCH]):
            for session in batch:
                delete_session(session, if_idle_since=cutoff)
