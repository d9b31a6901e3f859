"""Turns between processes: their text through Redis Streams, and stop through pub/sub.

A turn's text goes to Redis only once a listener in another process has asked for it, so most turns
cost Redis nothing. Redis makes this quick but never decides anything: a listener takes the end of a
turn from the database, and with no Redis it follows the checkpoints there.
"""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import msgspec
from django.conf import settings
from django.db import Error as DatabaseError
from redis import RedisError
from redis.asyncio import Redis

from chats.models import NO_WORKER, Run, State
from chats.pipeline.feed import Feed, Piece, Position, Reset
from chats.runtime import wakeups
from chats.runtime.runner import runner
from chats.store.outcome import Outcome, outcome_of_run
from chats.turn import STOPPED
from hub.base import database, redis

logger = logging.getLogger(__name__)

# After a silence this long, a listener asks again and looks in the database.
_QUIET_SECONDS = 1.0
_STREAM_TTL = 60
_FAILURES = (RedisError, OSError)


class _Request(msgspec.Struct):
    """This asks a run's process to stop it, or else to write it to Redis from this position on."""

    run_id: str
    stop: bool = False
    position: Position = Position()


def stream_key(run_id: str) -> str:
    return f"hub:turn:{run_id}"


def _channel(worker: str | None) -> str:
    return f"hub:worker:{worker}"


def send_stop(run_id: str, worker: str) -> None:
    message = msgspec.json.encode(_Request(run_id, stop=True))
    redis.attempt(lambda client: client.publish(_channel(worker), message))


@dataclass
class _Export:
    task: asyncio.Task[None]
    sent: Position


@dataclass
class _Mirror:
    known: Outcome
    feed: Feed
    task: asyncio.Task[None]
    listeners: int = 0


class Relay:
    def __init__(self) -> None:
        self._exports: dict[str, _Export] = {}
        self._mirrors: dict[str, _Mirror] = {}
        self._redis: Redis | None = None

    async def serve(self) -> None:
        """Answer other processes, until cancelled."""
        async with Redis.from_url(
            settings.REDIS_URL,
            socket_timeout=_QUIET_SECONDS + settings.HUB_REDIS_TIMEOUT,
            socket_connect_timeout=settings.HUB_REDIS_TIMEOUT,
            socket_keepalive=True,
            max_connections=2**16,  # Each turn that is followed from here has one.
        ) as self._redis:
            await asyncio.gather(
                _reconnecting(self._take_requests, self._redis),
                _reconnecting(_take_up_when_told, self._redis),
            )

    async def close(self, seconds: float) -> None:
        """Give the listeners of turns that were handed over this long, and then end all mirrors."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and runner.handed_over & self._mirrors.keys():
            if not await asyncio.to_thread(wakeups.anyone_listens):
                break
            await asyncio.sleep(0.1)
        runner.is_closing = True
        for mirror in self._mirrors.values():
            if not mirror.feed.outcome:
                mirror.task.cancel()
                mirror.feed.end(mirror.known)

    async def _take_requests(self, client: Redis) -> None:
        async with client.pubsub(ignore_subscribe_messages=True) as requests:
            await requests.subscribe(_channel(runner.worker))
            while True:
                if not (message := await requests.get_message(timeout=30)):
                    await requests.ping()
                elif message["type"] == "message":
                    request = msgspec.json.decode(message["data"], type=_Request)
                    if request.stop:
                        runner.halt(request.run_id, STOPPED)
                    elif live := runner.turns.get(request.run_id):
                        self._export(client, request, live.feed)
                    else:
                        await _write(client, request.run_id, b"")

    def _export(self, client: Redis, request: _Request, feed: Feed) -> None:
        run_id, start = request.run_id, request.position
        if running := self._exports.get(run_id):
            if start.includes(running.sent):
                return
            running.task.cancel()  # The export goes back for the listener that is behind.
            start = start.earliest(running.sent)

        async def write_pieces() -> None:
            with contextlib.suppress(*_FAILURES):  # A listener that hears nothing asks again.
                async for event in feed.listen(start):
                    if isinstance(event, Piece):
                        await _write(client, run_id, msgspec.json.encode(event))
                        export.sent = event.position
                    elif isinstance(event, Reset):
                        await _write(client, run_id, b"")
                await _write(client, run_id, b"")
            if self._exports.get(run_id) is export:
                del self._exports[run_id]

        export = self._exports[run_id] = _Export(asyncio.create_task(write_pieces()), start)

    @contextlib.asynccontextmanager
    async def mirror(self, known: Outcome) -> AsyncIterator[Feed]:
        """Give a copy of the feed of another process's turn, shared by all who listen here."""
        run_id = known.run.pk
        mirror = self._mirrors.get(run_id)
        if mirror is None or mirror.feed.outcome:
            feed = Feed()
            following = asyncio.create_task(self._follow(feed, known))
            mirror = self._mirrors[run_id] = _Mirror(known, feed, following)
        mirror.listeners += 1
        try:
            yield mirror.feed
        finally:
            mirror.listeners -= 1
            if not mirror.listeners:
                mirror.task.cancel()
                if self._mirrors.get(run_id) is mirror:
                    del self._mirrors[run_id]

    async def _follow(self, feed: Feed, stored: Outcome) -> None:
        cursor: Any = b"0"
        while stored.state == State.RUNNING and stored.run.pk not in runner.turns:
            feed.catch_up(stored)
            if stored.run.worker == NO_WORKER:
                await asyncio.sleep(_QUIET_SECONDS / 10)
            elif self._redis and redis.available():
                try:
                    cursor = await _read_until_quiet(self._redis, feed, stored.run, cursor)
                except (*_FAILURES, msgspec.DecodeError) as error:
                    redis.report_failure(error)
            else:
                await asyncio.sleep(_QUIET_SECONDS / 2)
            try:
                now = await database.pool.run(outcome_of_run, stored.run.pk)
                stored = now or _erased(stored)
            except DatabaseError as error:
                logger.warning("Run %s cannot be looked up: %s", stored.run.pk, error)
            if stored.state == State.RUNNING:
                await asyncio.sleep(0.05)
        feed.end(stored)


async def _reconnecting(listen: Callable[[Redis], Awaitable[None]], client: Redis) -> None:
    """Call `listen` again after each failure, until it returns by itself."""
    while True:
        with contextlib.suppress(*_FAILURES):
            return await listen(client)
        await asyncio.sleep(0.2)


async def _take_up_when_told(client: Redis) -> None:
    async with client.pubsub(ignore_subscribe_messages=True) as messages:
        await messages.subscribe(wakeups.channel())
        while not runner.draining:
            if await messages.get_message(timeout=0.25):
                with contextlib.suppress(DatabaseError):  # The leases will try again.
                    await database.bulk_pool.run(runner.take_up_all)


async def _write(client: Redis, run_id: str, piece: bytes) -> None:
    """An empty piece tells listeners to look in the database."""
    key, together = stream_key(run_id), client.pipeline()
    together.xadd(key, {"piece": piece})
    together.expire(key, _STREAM_TTL)
    await together.execute()


async def _read_until_quiet(client: Redis, feed: Feed, run: Run, cursor: Any) -> Any:
    """Returns at the turn's end, at a gap in the text, or after a silence."""
    request = msgspec.json.encode(_Request(run.pk, position=feed.end_position))
    await client.publish(_channel(run.worker), request)
    block = int(_QUIET_SECONDS * 1000)
    in_step = True
    while in_step:
        read: Any = await client.xread({stream_key(run.pk): cursor}, count=200, block=block)
        in_step = False
        for entry_id, fields in read[0][1] if read else ():
            cursor, piece = entry_id, fields[b"piece"]
            in_step = bool(piece) and feed.merge(msgspec.json.decode(piece, type=Piece))
    return cursor


def _erased(last_seen: Outcome) -> Outcome:
    run = copy(last_seen.run)
    run.state = State.STOPPED
    return replace(last_seen, run=run, parts=[])


relay = Relay()
