"""A node's last rounds in Redis: a ZSET of their JSON, scored by the millisecond.

Each round carries the revision under which it was written, and the set counts only if its newest
round carries the revision that the database has now. So whatever Redis missed, or was sent late,
the result is a miss and never a wrong answer.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any

import msgspec
from django.conf import settings
from redis import Redis

from hub.base import redis
from sessions.models import SessionInfo


class StoredRound(msgspec.Struct, omit_defaults=True, rename="camel", gc=False):
    # This comes first and has a fixed width, because Redis orders members with equal scores by
    # their bytes.
    seq: str
    revision: str
    id: str
    created_ms: int
    question: str
    answer: str
    # This is set only if the messages are more than the question and the answer.
    messages: list[dict[str, str]] | None = None
    inputs: dict[str, Any] | None = None

    def flat_messages(self) -> list[dict[str, str]]:
        return self.messages or [
            {"role": "user", "content": self.question},
            {"role": "assistant", "content": self.answer},
        ]


_decode = msgspec.json.Decoder(StoredRound).decode

# A set that is missing or behind is left alone: one more round would make it look whole.
# A score never falls below the one before it, as another host's clock may be ahead.
_APPEND = """
local key, revision, seq, member, score, max_rounds, ttl = KEYS[1], unpack(ARGV)
local last = redis.call('ZRANGE', key, -1, -1, 'WITHSCORES')
if not last[1] then return 0 end
local last_seq, last_revision = string.match(last[1], '^{"seq":"(%d+)","revision":"([^"]*)"')
if last_revision ~= revision or last_seq >= seq then return 0 end
redis.call('ZADD', key, tonumber(last[2]) > tonumber(score) and last[2] or score, member)
redis.call('ZREMRANGEBYRANK', key, 0, -max_rounds - 1)
redis.call('EXPIRE', key, ttl)
return 1
"""


def key_of(session: SessionInfo, node_id: str) -> str:
    return f"session:history:{session.tenant_id}:{_escaped(session.session_id)}:{_escaped(node_id)}"


def stamp(session: SessionInfo, node_id: str) -> str:
    # The size is part of the stamp. Otherwise a set that was cut to 5 rounds would look whole to a
    # server that keeps 10.
    return f"{session.revision_of(node_id):x}/{settings.HUB_HISTORY_MAX_ROUNDS}"


def read(session: SessionInfo, node_id: str) -> list[StoredRound] | None:
    members: Any = redis.attempt(lambda client: client.zrange(key_of(session, node_id), 0, -1))
    try:
        rounds = [_decode(member) for member in members or ()]
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
    return rounds if rounds and rounds[-1].revision == stamp(session, node_id) else None


def append(session: SessionInfo, node_id: str, newest: StoredRound, *, after: str) -> bool:
    """Add the round and return True, but only if the set still has the stamp `after`."""
    arguments = [
        after,
        newest.seq,
        msgspec.json.encode(newest),
        newest.created_ms,
        settings.HUB_HISTORY_MAX_ROUNDS,
        settings.HUB_HISTORY_TTL,
    ]
    return bool(redis.attempt(lambda _: _append_script()([key_of(session, node_id)], arguments)))


def replace(session: SessionInfo, node_id: str, rounds: list[StoredRound]) -> None:
    key = key_of(session, node_id)
    members = {}
    score = 0
    for stored in rounds:
        score = max(score, stored.created_ms)
        members[msgspec.json.encode(stored)] = score

    def write(client: Redis) -> None:
        pipeline = client.pipeline()
        pipeline.delete(key, _refill_lock_key(key))
        if members:
            pipeline.zadd(key, members)
            pipeline.expire(key, settings.HUB_HISTORY_TTL)
        pipeline.execute()

    redis.attempt(write)


def drop(session: SessionInfo, node_ids: Iterable[str]) -> None:
    if redis.available() and (keys := [key_of(session, node_id) for node_id in node_ids]):
        redis.attempt(lambda client: client.delete(*keys))


def claim_refill(session: SessionInfo, node_id: str) -> bool:
    """Return True for only one of the readers that miss the cache at about the same time."""
    lock_key = _refill_lock_key(key_of(session, node_id))
    return bool(redis.attempt(lambda client: client.set(lock_key, 1, nx=True, ex=10)))


def _refill_lock_key(key: str) -> str:
    return f"hub:refill:{key}"


def _escaped(public_id: str) -> str:
    """Escape colons, so that session "a:b", node "c" differs from session "a", node "b:c"."""
    return public_id.replace("%", "%25").replace(":", "%3A")


@cache
def _append_script() -> Any:
    return redis.client().register_script(_APPEND)
