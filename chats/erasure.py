"""Remove a user and all that is theirs, for good. Usage stays, with no name on it."""

from collections import Counter
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.db.models import Q
from django.utils import timezone

from chats import history_cache
from chats.attachments import delete_attachments
from chats.live import stop_turns
from chats.models import Attachment, ChatHisInfo, ChatInfo, Run
from chats.relay import stream_key
from hub.base import redis, sqlite_log
from hub.base.database import Conflict, atomically, retrying
from hub.tenants.models import User
from hub.usage.models import UsageEntry
from sessions.models import SessionInfo

_BATCH = 50
_COUNTED = {
    "sessions": SessionInfo,
    "chats": ChatInfo,
    "earlier_answers": ChatHisInfo,
    "files": Attachment,
}


def erase_user(user: User) -> dict[str, int]:
    """In many short transactions. If it is cut short, calling it again finishes the job."""
    removed: Counter[str] = Counter()
    stop_turns(ChatInfo.objects.filter(user=user))

    def erase() -> int:
        while counts := atomically(_erase_some_sessions, user):
            removed.update(counts)
        removed[Attachment._meta.label] += delete_attachments(Attachment.objects.filter(user=user))
        try:
            return atomically(_erase_name, user)
        except IntegrityError as error:  # a request of theirs has just made another session
            raise Conflict from error

    usage_entries = retrying(erase)
    transaction.on_commit(sqlite_log.empty_log.work)
    counts = {name: removed[model._meta.label] for name, model in _COUNTED.items()}
    return counts | {"usage_entries_anonymised": usage_entries}


def _erase_some_sessions(user: User) -> dict[str, int]:
    sessions = list(SessionInfo.objects.select_for_update().filter(user=user)[:_BATCH])
    if not sessions:
        return {}
    chats = ChatInfo.objects.filter(session_ref__in=sessions)
    by_pk = {session.pk: session for session in sessions if not session.status}
    places = chats.filter(session_ref__in=by_pk).values_list("session_ref", "node_id").distinct()
    keys = [history_cache.key_of(by_pk[pk], node_id) for pk, node_id in places]
    recent = Q(ended=None) | Q(ended__gt=timezone.now() - timedelta(minutes=5))
    keys += map(
        stream_key, Run.objects.filter(recent, chat_ref__in=chats).values_list("pk", flat=True)
    )
    if keys:
        redis.attempt(lambda client: client.delete(*keys))
    return SessionInfo.objects.filter(pk__in=[session.pk for session in sessions]).delete()[1]


def _erase_name(user: User) -> int:
    entries = UsageEntry.objects.filter(user=user).update(user=None)
    User.objects.filter(pk=user.pk).delete()
    sqlite_log.schedule_emptying()
    return entries
