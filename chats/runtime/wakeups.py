"""Tell the other servers that a run has no worker. Without Redis, they find it at their next tick."""

from typing import Any

from redis import Redis

from hub.base import redis


def channel() -> str:
    """Redis has one set of channels for all of its databases, and another hub may use one of those."""
    return f"hub:take-up:{redis.client().get_connection_kwargs().get('db', 0)}"


def announce() -> None:
    redis.attempt(lambda client: client.publish(channel(), b""))


def anyone_listens() -> bool:
    """A server that is shutting down does not listen."""

    def count(client: Redis) -> Any:
        subscribers: Any = client.pubsub_numsub(channel())
        return subscribers[0][1]

    return bool(redis.attempt(count))
