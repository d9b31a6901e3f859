"""Remove a user and all that is theirs, for good. Usage stays, with no name on it."""

from collections import Counter
from contextlib import suppress
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.db.models import Q
from django.utils import timezone

from agents.models import AgentInfo
from chats.models import Attachment, ChatHisInfo, ChatInfo, Run
from chats.runtime.relay import stream_key
from chats.runtime.turns import stop_turns
from chats.store import rounds_cache
from chats.store.attachments import delete_attachments
from chats.store.batching import first_batch
from hub.base import redis, sqlite_log
from hub.base.database import Batched, atomically
from hub.base.errors import Refusal
from hub.base.ids import new_revision
from hub.tenants.access import user_named
from hub.tenants.models import User
from hub.usage.models import UsageEntry
from sessions.models import SessionInfo

_TRIES = 10
_SESSIONS_PER_BATCH = 50
_CHATS_PER_BATCH = 200
_COUNTED = {
    "sessions": SessionInfo,
    "chats": ChatInfo,
    "earlier_answers": ChatHisInfo,
    "files": Attachment,
}


def erase_user_in_batches(user: User) -> Batched[dict[str, int]]:
    """Erase the user in many short transactions. If it is cut short, a second call finishes it."""
    removed: Counter[str] = Counter()
    stop_turns(ChatInfo.objects.filter(user=user))
    for _ in range(_TRIES):
        while counts := atomically(_erase_a_batch, user):
            removed.update(counts)
            yield
        removed[Attachment._meta.label] += delete_attachments(Attachment.objects.filter(user=user))
        with suppress(IntegrityError):  # A request of theirs has just made another session.
            usage_entries = atomically(_erase_name, user)
            break
    else:
        raise Refusal(409, "conflict", "The user keeps making requests. Try again.")
    transaction.on_commit(sqlite_log.empty_log.work)
    counts = {name: removed[model._meta.label] for name, model in _COUNTED.items()}
    return counts | {"usage_entries_anonymised": usage_entries}


def _erase_a_batch(user: User) -> dict[str, int]:
    """Delete some chats of some of the user's sessions, or those sessions once they are empty."""
    locked = SessionInfo.objects.select_for_update().filter(user=user)[:_SESSIONS_PER_BATCH]
    sessions = {session.pk: session for session in locked}
    batch = first_batch(ChatInfo.objects.filter(session_ref__in=sessions), _CHATS_PER_BATCH)
    if not batch:
        return SessionInfo.objects.filter(pk__in=sessions).delete()[1]
    chats = ChatInfo.objects.filter(pk__in=batch)
    places = chats.values_list("session_ref", "node_id").distinct()
    # A deleted session has no cache, and its id may be another's by now.
    keys = [
        rounds_cache.key_of(sessions[pk], node) for pk, node in places if not sessions[pk].status
    ]
    recent = Q(ended=None) | Q(ended__gt=timezone.now() - timedelta(minutes=5))
    runs = Run.objects.filter(recent, chat_ref__in=batch)
    keys += map(stream_key, runs.values_list("pk", flat=True))
    if keys:
        redis.attempt(lambda client: client.delete(*keys))
    # The new revision tells a turn that is being saved that its chat may be gone, although its
    # session is still there.
    SessionInfo.objects.filter(pk__in=sessions).update(revision=new_revision(), node_revisions=[])
    return chats.only("pk").delete()[1]


def _erase_name(user: User) -> int:
    entries = UsageEntry.objects.filter(user=user).update(user=None)
    # An imported agent names the user who made it, but is the tenant's.
    AgentInfo.objects.filter(user=user).update(user=user_named(user.tenant_id))
    User.objects.filter(pk=user.pk).delete()
    sqlite_log.schedule_emptying()
    return entries
