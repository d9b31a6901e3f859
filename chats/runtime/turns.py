"""What a protocol does with turns: start one, listen to one, stop one. From any process."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import AbstractAsyncContextManager, aclosing, nullcontext, suppress
from dataclasses import dataclass
from functools import cache, partial

from django.db import transaction
from django.db.models import QuerySet

from chats.models import ACTIVE, ChatInfo, Run, State
from chats.pipeline import idempotency, take_up
from chats.pipeline.feed import END, Event, Feed, Position, Silence
from chats.pipeline.limits import count_request
from chats.runtime import wakeups
from chats.runtime.relay import relay, send_stop
from chats.runtime.runner import runner
from chats.store.outcome import Outcome
from chats.turn import STOPPED, TurnRequest
from hub.base import database
from hub.base.database import atomically, retrying

# A stopped turn has this long to be saved, before its state is reported as it stands.
STOP_WAIT_SECONDS = 5


@dataclass(frozen=True, slots=True)
class TurnHandle:
    """A turn that is running or has ended, here or elsewhere."""

    known: Outcome  # This was stored when it was looked up
    _feed: Feed | None = None

    async def events(self, position: Position = Position()) -> AsyncGenerator[Event, None]:
        """Yield its pieces after `position`, whichever processes run it, and last its outcome.

        That outcome is still running only if this server is shutting down.
        """
        known, first_feed = self.known, self._feed
        while True:
            source = nullcontext(first_feed) if first_feed else _feed_of(known)
            async with source as feed, aclosing(feed.listen(position)) as events:
                async for event in events:
                    if isinstance(event, Outcome):
                        break
                    if not isinstance(event, Silence):
                        position = event.position
                    yield event
            assert isinstance(event, Outcome)
            first_feed = None
            if event.state == State.WAITING and event.run.part_count < known.run.part_count:
                await asyncio.sleep(0.01)  # That feed was of the turn before it was resumed.
            elif event.state == State.RUNNING and not runner.is_closing:
                known = event
            else:
                yield event
                return

    async def outcome(self, within: float | None = None) -> Outcome:
        """Wait until it ends or pauses. After `within` seconds, return what was known."""
        last = self.known
        with suppress(TimeoutError):
            async with asyncio.timeout(within), aclosing(self.events(END)) as events:
                async for event in events:
                    last = event if isinstance(event, Outcome) else last
        return last

    def stop(self) -> None:
        """Call this on the event loop."""
        runner.halt(self.known.run.pk, STOPPED)
        database.pool.run(_stop_run, self.known.run.pk)


def _feed_of(known: Outcome) -> AbstractAsyncContextManager[Feed]:
    if known.state != State.RUNNING or runner.is_closing:
        (feed := Feed()).end(known)
        return nullcontext(feed)
    live = runner.turns.get(known.run.pk)
    return nullcontext(live.feed) if live else relay.mirror(known)


def start_turn(request: TurnRequest) -> TurnHandle:
    """Call this on a database thread. When it returns, the question is committed."""

    limits = cache(lambda: count_request(request.caller))

    def start() -> TurnHandle:
        if earlier := idempotency.earlier_turn(request):
            return TurnHandle(earlier)
        live = runner.start(request, limits())
        chat, run, parts = live.turn.chat, live.turn.run, live.turn.progress.parts
        version = chat.version if chat.run_id == run.pk else None
        return TurnHandle(Outcome(chat, run, request.question, parts, version), live.feed)

    return retrying(start)


def resume_turn(run_id: str) -> None:
    """Call this on a database thread, once it is committed that the run has no worker."""
    if not runner.take_up(run_id):
        wakeups.announce()


def stop_turns(chats: QuerySet[ChatInfo]) -> None:
    """The flag in the database is what counts. The message only makes it quick."""
    active = Run.objects.filter(chat_ref__in=chats, claim__isnull=False)
    for run_id in active.values_list("id", flat=True):
        _stop_run(run_id)


def _stop_run(run_id: str) -> None:
    run = Run.objects.filter(pk=run_id, state__in=ACTIVE)
    run.update(stop_requested=True)
    # This is read after the flag is set, so a turn that begins to wait meanwhile is not missed.
    if worker := run.values_list("worker", flat=True).first():
        transaction.on_commit(partial(_signal_stop, run_id, worker))
    else:
        atomically(take_up.stop_if_idle, run_id)


def _signal_stop(run_id: str, worker: str) -> None:
    if not runner.halt(run_id, STOPPED):
        send_stop(run_id, worker)
