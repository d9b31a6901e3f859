"""Run each turn as a task of the server's own, so that it outlives the request that began it."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from django.conf import settings
from django.db import Error as DatabaseError

from chats import metrics
from chats.models import NO_WORKER, CallState, Run, State
from chats.parts import calls_in
from chats.pipeline import save_answer, take_up
from chats.pipeline.recorder import Recorder
from chats.pipeline.restarts import may_restart
from chats.pipeline.save_step import StopRequested
from chats.process import SimpleContextProcess
from chats.runtime import wakeups
from chats.store.outcome import Outcome
from chats.turn import HANDED_OVER, INTERRUPTED, STOPPED, Ending, Turn, TurnLost, TurnRequest
from hub.base import database, tracing
from hub.base.errors import Refusal
from hub.base.ids import new_id
from hub.usage.models import Limit
from vendors.errors import VendorError

logger = logging.getLogger(__name__)

# A turn that is about to end is better left to do so, than asked again somewhere else.
_SECONDS_BEFORE_HANDOVER = 1
_FAULT = Ending(State.FAILED, "internal_error", "The hub had a fault. Its log has the cause.")


class LiveTurn:
    def __init__(self, turn: Turn) -> None:
        self.turn, self.recorder, self.began = turn, Recorder(turn), time.monotonic()
        self.feed = self.recorder.feed
        self._halted: Ending | None = None
        self._executing: asyncio.Task[None] | None = None

    @property
    def may_go_on_elsewhere(self) -> bool:
        run = self.turn.run
        if not (self.turn.request.delivery.store and may_restart(run)):
            return False
        return run.recover or not self.feed.has_open_output

    @property
    def is_inside_a_tool(self) -> bool:
        return self.recorder.is_writing or bool(
            calls_in(self.turn.progress.parts, CallState.RUNNING)
        )

    def halt(self, ending: Ending) -> None:
        """Close the vendor's connection, and store what there is. A save is never cut short."""
        if self._halted is None:
            self._halted = ending
            if self._executing:
                self._executing.cancel()

    async def execute(self, process: SimpleContextProcess) -> Ending:
        if self._halted:
            return self._halted
        turn, task = self.turn, asyncio.current_task()
        self._executing = task
        self.recorder.open()
        try:
            return await process.execute(turn, self.recorder)
        except asyncio.CancelledError:
            if task is None or (task.cancelling() and not self._halted):
                raise  # The event loop itself is ending.
            if not self._halted:
                logger.exception("Chat %s failed", turn.chat)
                return _FAULT
            task.uncancel()
            return self._halted
        except StopRequested:
            return STOPPED
        except TurnLost:
            return INTERRUPTED
        except VendorError as error:
            logger.warning("Chat %s failed: %s", turn.chat, error.kind)
            return Ending(State.FAILED, error.kind, error.message, error.detail)
        except Refusal as refusal:  # For one, a page may be unreadable.
            return Ending(State.FAILED, refusal.code, refusal.message)
        except Exception:
            logger.exception("Chat %s failed", turn.chat)
            return _FAULT
        finally:
            self._executing = None
            self.recorder.close()


class Runner:
    """The turns of this process."""

    def __init__(self) -> None:
        self.turns: dict[str, LiveTurn] = {}  # These are by their runs' ids.
        self.started = 0
        self.is_open = self.draining = self.is_closing = False
        self.handed_over: set[str] = set()
        self._admitted = 0  # This also counts the turns whose question is being stored.
        self._admission = threading.Lock()
        self._tasks: set[asyncio.Task[None]] = set()

    def open(self) -> None:
        self.worker = new_id()
        self._process = SimpleContextProcess(self.worker, self.running_turns)
        self._loop = asyncio.get_running_loop()
        self.is_open = True

    def running_loop(self) -> asyncio.AbstractEventLoop | None:
        """Returns None before `open`, and after the loop has ended."""
        loop: asyncio.AbstractEventLoop | None = getattr(self, "_loop", None)
        return loop if loop and loop.is_running() else None

    def start(self, request: TurnRequest, limits: list[Limit]) -> LiveTurn:
        """Call this on a database thread. When it returns, the question is committed."""
        live = self._begin("execute_up", partial(self._process.execute_up, request, limits))
        assert live is not None
        return live

    def take_up(self, run_id: str) -> bool:
        """Call this on a database thread. False if this process has no room for the run."""
        if not self.is_open:
            return False
        try:
            self._begin("resume", partial(self._process.resume, run_id))
        except Refusal:
            return False
        except Exception:  # If the run was claimed, the leases will find it abandoned.
            logger.exception("Run %s cannot be taken up yet", run_id)
        return True

    def take_up_all(self) -> None:
        # Each server takes them in an order of its own, so that they seldom reach for the same one.
        for run_id in set(Run.objects.filter(worker=NO_WORKER).values_list("id", flat=True)):
            if not self.take_up(run_id):
                return

    def halt(self, run_id: str, ending: Ending) -> bool:
        """Any thread may call this. It returns False if the turn is not this process's."""
        if live := self.turns.get(run_id):
            self.halt_this(live, ending)
        return live is not None

    def halt_this(self, live: LiveTurn, ending: Ending) -> None:
        """Any thread may call this. It spares a later turn of the same run, which a resume has begun."""
        self._loop.call_soon_threadsafe(live.halt, ending)

    def running_turns(self) -> Iterator[Turn]:
        yield from (live.turn for live in list(self.turns.values()))

    async def drain(self, grace: float) -> None:
        """Refuse new turns. Hand running ones to another server if there is one, or let them finish."""
        self.draining, deadline = True, time.monotonic() + grace
        await self._wait_until_idle(min(grace, _SECONDS_BEFORE_HANDOVER))
        while self._admitted and time.monotonic() < deadline:
            if await asyncio.to_thread(wakeups.anyone_listens):
                for live in list(self.turns.values()):
                    if live.may_go_on_elsewhere and not live.is_inside_a_tool:
                        live.halt(HANDED_OVER)
            await self._wait_until_idle(min(0.1, deadline - time.monotonic()))
        for live in list(self.turns.values()):
            live.halt(HANDED_OVER if live.may_go_on_elsewhere else INTERRUPTED)
        await self._wait_until_idle(3)

    async def _wait_until_idle(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self._admitted and time.monotonic() < deadline:  # noqa: ASYNC110 - threads count too
            await asyncio.sleep(0.05)

    def _begin(self, span: str, make_turn: Callable[[], Turn | None]) -> LiveTurn | None:
        self._admit()
        live = None
        try:
            with tracing.span(span):
                turn = make_turn()
            live = LiveTurn(turn) if turn else None
        finally:
            if live is None:
                self._release()
        if live:
            self.halt(live.turn.run.pk, INTERRUPTED)  # This process may have lost the run before.
            self.turns[live.turn.run.pk] = live
            self._loop.call_soon_threadsafe(self._launch, live)
        return live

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
        run_id = live.turn.run.pk
        try:
            with metrics.RUNNING.track_inprogress():
                ending = await live.execute(self._process)
            with tracing.span("execute_down"):
                live.feed.end(await self._save(live, ending))
            if ending is HANDED_OVER:
                self.handed_over.add(run_id)
        finally:
            if self.turns.get(run_id) is live:  # A quick decision may have resumed it already.
                del self.turns[run_id]
            self._release()

    async def _save(self, live: LiveTurn, ending: Ending) -> Outcome:
        def save() -> Outcome:
            outcome = self._process.execute_down(live.turn, ending)
            if ending is HANDED_OVER:
                wakeups.announce()
            return outcome

        try:
            return await live.recorder.until_saved(save)
        except Exception:
            logger.exception("Chat %s cannot be saved", live.turn.chat)
        # The leases will find its run abandoned, and must end it as its listeners are told.
        with suppress(DatabaseError):
            await database.pool.run(take_up.forbid, live.turn.run.pk)
        return save_answer.unsaved(live.turn)


runner = Runner()
