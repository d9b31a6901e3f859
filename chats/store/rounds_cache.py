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
    # First, and of fixed width: Redis orders members with equal scores by their bytes.
    seq: str
    revision: str
    id: str
    created_ms: int
    question: str
    answer: str
    messages: list[dict[str, str]] | None = None  # only if they are not just the two above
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
local key, revision, seq, member, score, most, ttl = KEYS[1], unpack(ARGV)
local last = redis.call('ZRANGE', key, -1, -1, 'WITHSCORES')
if not last[1] then return 0 end
local last_seq, last_revision = string.match(last[1], '^{"seq":"(%d+)","revision":"([^"]*)"')
if last_revision ~= revision or last_seq >= seq then return 0 end
redis.call('ZADD', key, tonumber(last[2]) > tonumber(score) and last[2] or score, member)
redis.call('ZREMRANGEBYRANK', key, 0, -most - 1)
redis.call('EXPIRE', key, ttl)
return 1
"""


def key_of(session: SessionInfo, node_id: str) -> str:
    return f"session:history:{session.tenant_id}:{_escaped(session.session_id)}:{_escaped(node_id)}"


def stamp(session: SessionInfo, node_id: str) -> str:
    # With the size, since a set cut to 5 rounds would pass for a whole one where 10 are kept.
    return f"{session.revision_of(node_id):x}/{settings.HUB_HISTORY_MAX_ROUNDS}"


def read(session: SessionInfo, node_id: str) -> list[StoredRound] | None:
    members: Any = redis.attempt(lambda client: client.zrange(key_of(session, node_id), 0, -1))
    try:
        rounds = [_decode(member) for member in members or ()]
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
    return rounds if rounds and rounds[-1].revision == stamp(session, node_id) else None


def append(session: SessionInfo, node_id: str, newest: StoredRound, *, after: str) -> bool:
    """False unless the set stood at the stamp `after`."""
    arguments = [
        *(after, newest.seq, msgspec.json.encode(newest), newest.created_ms),
        *(settings.HUB_HISTORY_MAX_ROUNDS, settings.HUB_HISTORY_TTL),
    ]
    return bool(redis.attempt(lambda _: _append_script()([key_of(session, node_id)], arguments)))


def replace(session: SessionInfo, node_id: str, rounds: list[StoredRound]) -> None:
    key, score, members = key_of(session, node_id), 0, {}
    for stored in rounds:
        members[msgspec.json.encode(stored)] = score = max(score, stored.created_ms)

    def write(client: Redis) -> None:
        together = client.pipeline()
        together.delete(key, _refill_mark(key))
        if members:
            together.zadd(key, members)
            together.expire(key, settings.HUB_HISTORY_TTL)
        together.execute()

    redis.attempt(write)


def drop(session: SessionInfo, node_ids: Iterable[str]) -> None:
    if redis.available() and (keys := [key_of(session, node_id) for node_id in node_ids]):
        redis.attempt(lambda client: client.delete(*keys))


def claim_refill(session: SessionInfo, node_id: str) -> bool:
    """True for one of the readers that miss at about the same time."""
    mark = _refill_mark(key_of(session, node_id))
    return bool(redis.attempt(lambda client: client.set(mark, 1, nx=True, ex=10)))


def _refill_mark(key: str) -> str:
    return f"hub:refill:{key}"


def _escaped(public_id: str) -> str:
    """Otherwise session "a:b" with node "c" would share a key with session "a" with node "b:c"."""
    return public_id.replace("%", "%25").replace(":", "%3A")


@cache
def _append_script() -> Any:
    return redis.client().register_script(_APPEND)
