"""The rounds of a session's node, for the pipeline's context and the history service alike.

Whoever changes them holds the session's lock and calls `changed` before the commit. The cache is
written under that lock too, so writes and refills reach it in order.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.conf import settings

from chats import metrics
from chats.models import ChatInfo
from chats.store import content, rounds_cache, summaries
from chats.store.queries import END
from chats.store.rounds_cache import StoredRound
from hub.base import background, prepared, redis
from hub.base.database import atomically
from hub.base.jsonstream import encode
from hub.base.prepared import Prepared, arg
from sessions.access import lock_session
from sessions.models import SessionInfo

_BATCH = 100
_ROUNDS_PER_READ = 25
MAX_CONTEXT_BYTES = 16 * 2**20  # No model's window holds more, so older rounds are not even read.
_COLUMNS = ("id", "chat_id", "created", "question", "answer", "flat_content", "inputs")
_as_written = Prepared(
    ChatInfo.objects.filter(pk=arg("pk")).values_list("request_content", "response_content")
)
_in_node = ChatInfo.objects.filter(session_ref=arg("session"), node_id=arg("node"), is_round=1)
_newest_first = Prepared(
    _in_node.filter(id__lt=arg("before")).order_by("-id").values_list(*_COLUMNS),
    index="idx_chat_rounds",
)
_oldest_first = Prepared(
    _in_node.filter(id__gt=arg("after")).order_by("id").values_list(*_COLUMNS),
    index="idx_chat_rounds",
)


def last_rounds(session: SessionInfo, node_id: str, count: int) -> list[StoredRound]:
    """Return the last rounds, oldest first.

    They come from Redis, or else from the database, and then the cache is refilled later.
    """
    if session.pk is None or not count:
        return []
    cached = rounds_cache.read(session, node_id)
    if cached and (count <= len(cached) or len(cached) < settings.HUB_HISTORY_MAX_ROUNDS):
        metrics.CACHE_READS.labels("hit").inc()
        return cached[-count:]
    metrics.CACHE_READS.labels("miss").inc(1 if settings.REDIS_URL else 0)
    rounds = _from_database(session, node_id, count)
    if rounds and not cached and rounds_cache.claim_refill(session, node_id):
        background.enqueue(refill_cache, session.pk, node_id)
    return rounds


def rounds_before(chat: ChatInfo, session: SessionInfo, count: int) -> list[StoredRound]:
    """A chat that is not saved yet comes after all others."""
    if chat.pk is None or not count:
        return last_rounds(session, chat.node_id, count)
    return _from_database(session, chat.node_id, count, before=chat.pk)


def messages_as_written(session: SessionInfo, node_id: str) -> Iterator[dict[str, Any]]:
    """Yield every message of the node. Content that may hold images is read a round at a time."""
    after = 0
    while rows := _oldest_first.all(_BATCH, session=session.pk, node=node_id, after=after):
        for pk, _, _, question, answer, flat_content, _ in rows:
            after = pk
            columns = _as_written.first(pk=pk) if flat_content else None
            request, response = columns or (None, None)
            yield from content.as_messages(content.from_column(request, question), "user")
            yield from content.as_messages(content.from_column(response, answer), "assistant")


def changed(session: SessionInfo, chat: ChatInfo, *, is_new_round: bool = False) -> None:
    """Update the node's revision, summary and cache after a change.

    `chat` is the oldest chat that changed. `is_new_round` says that the only change is that it
    became a round.
    """
    node_id = chat.node_id
    summaries.forget(session, node_id, since=chat.pk)
    before = rounds_cache.stamp(session, node_id)
    prepared.update(session, **session.next_revisions(node_id))
    if not redis.available() or session.status:
        return
    if is_new_round:
        row = [getattr(chat, column) for column in _COLUMNS]
        newest = _stored(rounds_cache.stamp(session, node_id), *row)
        if rounds_cache.append(session, node_id, newest, after=before):
            return
    _refill(session, node_id)


@background.app.task(name="refill_cache")
def refill_cache(session_pk: int, node_id: str) -> None:
    def refill() -> None:
        if (session := lock_session(session_pk)) and not session.status:
            _refill(session, node_id)

    atomically(refill)


def _refill(session: SessionInfo, node_id: str) -> None:
    rounds = _from_database(session, node_id, settings.HUB_HISTORY_MAX_ROUNDS)
    rounds_cache.replace(session, node_id, rounds)


def _from_database(
    session: SessionInfo, node_id: str, count: int, before: int = END
) -> list[StoredRound]:
    stamp = rounds_cache.stamp(session, node_id)
    rounds_per_read = max(_ROUNDS_PER_READ, settings.HUB_HISTORY_MAX_ROUNDS)
    newest_first: list[StoredRound] = []
    size = 0
    while True:
        wanted = min(count - len(newest_first), rounds_per_read)
        rows = _newest_first.all(wanted, session=session.pk, node=node_id, before=before)
        batch = [_stored(stamp, *row) for row in rows]
        newest_first += batch
        if len(rows) < wanted or len(newest_first) == count:
            break
        size += len(encode(batch))
        if size > MAX_CONTEXT_BYTES:
            break
        before = rows[-1][0]
    return newest_first[::-1]


def _stored(
    stamp: str,
    pk: int,
    chat_id: str,
    created: datetime,
    question: str | None,
    answer: str | None,
    flat_content: list[dict[str, str]] | None,
    inputs: dict[str, Any] | None,
) -> StoredRound:
    created_ms = int(created.timestamp() * 1000)
    stored = StoredRound(f"{pk:020d}", stamp, chat_id, created_ms, question or "", answer or "")
    stored.messages = None if flat_content == stored.flat_messages() else flat_content
    stored.inputs = inputs
    return stored
