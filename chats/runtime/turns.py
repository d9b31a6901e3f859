"""What a protocol does with turns: start one, listen to one, stop one. From any process."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import cache, partial

from django.db import transaction
from django.db.models import QuerySet

from chats.models import ChatInfo, Run, State
from chats.pipeline import idempotency
from chats.pipeline.feed import END, Event, Feed, Position
from chats.pipeline.limits import count_request
from chats.runtime.relay import relay, send_stop
from chats.runtime.runner import runner
from chats.store.outcome import Outcome
from chats.turn import STOPPED, TurnRequest
from hub.base import database
from hub.base.database import retrying

STOP_WAIT_SECONDS = 5  # for a stopped turn to be saved, before its state is reported as it stands


@dataclass(frozen=True, slots=True)
class TurnHandle:
    """A turn that is running or has ended, here or elsewhere."""

    known: Outcome  # what was stored when it was looked up
    _feed: Feed | None = None

    def events(self, position: Position = Position()) -> AsyncGenerator[Event, None]:
        """Its pieces after `position`, and last its outcome."""
        live = runner.turns.get(self.known.run.pk)
        feed = self._feed or (live and live.feed)
        if feed is None and self.known.state != State.RUNNING:
            (feed := Feed()).catch_up(self.known)
        return feed.listen(position) if feed else self._events_elsewhere(position)

    async def _events_elsewhere(self, position: Position) -> AsyncGenerator[Event, None]:
        async with relay.mirror(self.known) as feed, aclosing(feed.listen(position)) as events:
            async for event in events:
                yield event

    async def outcome(self, within: float | None = None) -> Outcome:
        """How it ended; or what was known, if that takes longer than `within` seconds."""
        last = self.known
        with suppress(TimeoutError):
            async with asyncio.timeout(within), aclosing(self.events(END)) as events:
                async for event in events:
                    last = event if isinstance(event, Outcome) else last
        return last

    def stop(self) -> None:
        """From the event loop."""
        if not runner.halt(self.known.run.pk, STOPPED):
            database.pool.run(stop_turns, ChatInfo.objects.filter(pk=self.known.chat.pk))


def start_turn(request: TurnRequest) -> TurnHandle:
    """Call this on a database thread. When it returns, the question is committed."""

    limits = cache(lambda: count_request(request.caller))

    def start() -> TurnHandle:
        if earlier := idempotency.earlier_turn(request):
            return TurnHandle(earlier)
        live = runner.start(request, limits())
        chat, run = live.turn.chat, live.turn.run
        version = chat.version if chat.run_id == run.pk else None
        return TurnHandle(Outcome(chat, run, request.question, "", version), live.feed)

    return retrying(start)


def stop_turns(chats: QuerySet[ChatInfo]) -> None:
    """The flag in the database is what counts. The message only makes it quick."""
    running = Run.objects.filter(chat_ref__in=chats, worker__isnull=False)
    for run_id, worker in running.values_list("id", "worker"):
        transaction.on_commit(partial(_signal_stop, run_id, worker or ""))
        Run.objects.filter(pk=run_id).update(stop_requested=True)


def _signal_stop(run_id: str, worker: str) -> None:
    if not runner.halt(run_id, STOPPED):
        send_stop(run_id, worker)
