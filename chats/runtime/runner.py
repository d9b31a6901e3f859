"""Run each turn as a task of the server's own, so that it outlives the request that began it."""

import asyncio
import logging
import threading
import time
from collections.abc import Iterator

from django.conf import settings
from django.db import InterfaceError, OperationalError

from chats import metrics
from chats.models import State
from chats.pipeline import save_answer
from chats.pipeline.feed import Feed
from chats.pipeline.generate import Answering
from chats.process import SimpleContextProcess
from chats.store.outcome import Outcome
from chats.turn import COMPLETED, INTERRUPTED, Ending, Turn, TurnRequest
from hub.base import database, fair_share, tracing
from hub.base.errors import Refusal
from hub.base.ids import new_id
from hub.usage.models import Limit
from vendors.errors import VendorError

logger = logging.getLogger(__name__)

_PACKET_TOO_LARGE = (1153, 2020)  # MySQL's errors for it, which no wait will mend
_SMALL_TURN_BYTES = 2**18
_FAULT = Ending(State.FAILED, "internal_error", "The hub had a fault. Its log has the cause.")


class LiveTurn:
    def __init__(self, turn: Turn) -> None:
        self.turn, self.feed, self.began = turn, Feed(), time.monotonic()
        self._halted: Ending | None = None
        self._generating: asyncio.Timeout | None = None

    def halt(self, ending: Ending) -> None:
        """Close the vendor's connection, and store what there is. A save is never cut short."""
        if self._halted is None:
            self._halted = ending
            if self._generating:
                self._generating.reschedule(0)

    async def generate(self) -> Ending:
        if self._halted:
            return self._halted
        turn = self.turn
        try:
            async with asyncio.timeout(None) as self._generating:
                await Answering(turn, self.feed).run()
        except VendorError as error:
            logger.warning("Chat %s failed: %s", turn.chat, error.kind)
            return Ending(State.FAILED, error.kind, error.message, error.detail)
        except Refusal as refusal:  # such as a page that cannot be read
            return Ending(State.FAILED, refusal.code, refusal.message)
        except Exception:
            if self._halted:
                return self._halted
            logger.exception("Chat %s failed", turn.chat)
            return _FAULT
        finally:
            self._generating = None
        return COMPLETED


class Runner:
    """The turns of this process."""

    def __init__(self) -> None:
        self.turns: dict[str, LiveTurn] = {}  # by run id
        self.started = 0
        self.draining = False
        self._admitted = 0  # those that are running, and those whose question is being stored
        self._admission = threading.Lock()
        self._tasks: set[asyncio.Task[None]] = set()

    def open(self) -> None:
        self.worker = new_id()
        self._process = SimpleContextProcess(self.worker, self._running_turns)
        self._loop = asyncio.get_running_loop()

    def start(self, request: TurnRequest, limits: list[Limit]) -> LiveTurn:
        """Call this on a database thread. When it returns, the question is committed."""
        self._admit()
        try:
            with tracing.span("execute_up"):
                live = LiveTurn(self._process.execute_up(request, limits))
        except BaseException:
            self._release()
            raise
        self.turns[live.turn.run.pk] = live
        self._loop.call_soon_threadsafe(self._launch, live)
        return live

    def halt(self, run_id: str, ending: Ending) -> bool:
        """From any thread. False if the turn is not this process's."""
        if live := self.turns.get(run_id):
            self._loop.call_soon_threadsafe(live.halt, ending)
        return live is not None

    async def drain(self, grace: float) -> None:
        """Refuse new turns, let the running ones finish, and interrupt those that take too long."""
        self.draining = True
        await self._wait_until_idle(grace)
        for live in list(self.turns.values()):
            live.halt(INTERRUPTED)
        await self._wait_until_idle(3)

    def _running_turns(self) -> Iterator[Turn]:
        yield from (live.turn for live in list(self.turns.values()))

    async def _wait_until_idle(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self._admitted and time.monotonic() < deadline:  # noqa: ASYNC110 - threads count too
            await asyncio.sleep(0.05)

    def _admit(self) -> None:
        with self._admission:
            if self.draining:
                raise Refusal(503, "shutting_down", "This server is shutting down.", retry_after=1)
            if self._admitted >= settings.HUB_MAX_RUNNING_TURNS:
                limit = f"{settings.HUB_MAX_RUNNING_TURNS} turns (HUB_MAX_RUNNING_TURNS)"
                raise Refusal(503, "overloaded", f"This server is running {limit}.", retry_after=2)
            self._admitted += 1

    def _release(self) -> None:
        with self._admission:
            self._admitted -= 1

    def _launch(self, live: LiveTurn) -> None:
        self.started += 1
        task = self._loop.create_task(self._run(live))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _run(self, live: LiveTurn) -> None:
        try:
            with metrics.RUNNING.track_inprogress():
                how_it_ended = await live.generate()
            with tracing.span("execute_down"), fair_share.unmetered():
                live.feed.end(await self._save(live.turn, how_it_ended))
        finally:
            del self.turns[live.turn.run.pk]
            self._release()

    async def _save(self, turn: Turn, how_it_ended: Ending) -> Outcome:
        """The answer exists only here, so it waits out a database outage however long."""
        wait = 0.1
        may_be_slow = turn.request.drops_later or turn.prompt_bytes > _SMALL_TURN_BYTES
        pool = database.bulk_pool if may_be_slow else database.pool
        while True:
            try:
                return await pool.run(self._process.execute_down, turn, how_it_ended)
            except (OperationalError, InterfaceError, Refusal) as error:
                logger.warning("Chat %s is not saved yet: %s", turn.chat, error)
                if error.args[0] in _PACKET_TOO_LARGE:
                    return save_answer.unsaved(turn)
            except Exception:
                logger.exception("Chat %s cannot be saved", turn.chat)
                return save_answer.unsaved(
                    turn
                )  # the leases will find its run abandoned, and end it
            await asyncio.sleep(wait)
            wait = min(wait * 2, 2)


runner = Runner()
