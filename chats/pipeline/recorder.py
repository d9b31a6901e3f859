"""Commit a running turn's progress from the event loop, and only then show it to listeners."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from django.db import InterfaceError, OperationalError

from chats.pipeline import save_step
from chats.pipeline.feed import Feed, Origin
from chats.pipeline.save_step import Change
from chats.turn import Turn, TurnLost
from hub.base import database, fair_share
from hub.base.cancellation import finish_despite_cancel
from hub.base.database import atomically
from hub.base.errors import Refusal
from vendors.types import Chunk

logger = logging.getLogger(__name__)

T = TypeVar("T")

_PACKET_TOO_LARGE = (1153, 2020)  # These are MySQL's errors for it, and no wait will help.
_SMALL_TURN_BYTES = 2**18
_QUIET_SECONDS = 1.0


class Recorder:
    """Without `recover`, a step is asked again only if no listener can have had any of its output.

    The run's `output_shown` says so. While that is false, the first listener to want the output
    waits for it to be set. A streamed turn starts with it true, to spare every turn that write.
    """

    def __init__(self, turn: Turn) -> None:
        self.turn = turn
        self.feed = Feed(turn.progress.parts, turn.run.resets or ())
        self.feed.sources = turn.sources or None
        self._writing = asyncio.Lock()
        self._quiet_timer: asyncio.TimerHandle | None = None
        self._quiet_note: asyncio.Task[None] | None = None
        if not turn.run.output_shown:
            self._guard_output()

    @property
    def is_writing(self) -> bool:
        return self._writing.locked()

    def open(self) -> None:
        run = self.turn.run
        if run.output_shown and run.request and not run.recover:
            self._quiet_timer = asyncio.get_running_loop().call_later(
                _QUIET_SECONDS, self._on_quiet
            )

    def close(self) -> None:
        if self._quiet_timer:
            self._quiet_timer.cancel()

    def show_output(self, chunk: Chunk) -> None:
        attempt = self.turn.reply.attempts[-1]
        self.feed.origin = Origin(attempt.vendor, attempt.call.model.name, attempt.response_id)
        self.feed.add_output(chunk.text, chunk.reasoning)

    def show_sources(self, sources: list[dict[str, Any]]) -> None:
        """A resumed turn keeps those that it had."""
        self.turn.sources = self.turn.sources or sources
        self.feed.set_sources(self.turn.sources or None)

    async def commit(self, change: Change, **columns: Any) -> None:
        """A stop waits for this, as it does for every save."""
        await finish_despite_cancel(self._commit(change, columns))

    async def until_saved(self, save: Callable[[], T]) -> T:
        """What is to be saved exists only here, so this waits out a database outage however long."""
        turn, wait = self.turn, 0.1
        may_be_slow = turn.request.re_answer.drops_later or turn.prompt_bytes > _SMALL_TURN_BYTES
        pool = database.bulk_pool if may_be_slow else database.pool
        while True:
            try:
                with fair_share.unmetered():
                    return await pool.run(save)
            except (OperationalError, InterfaceError, Refusal) as error:
                is_retryable = not isinstance(error, Refusal) or error.code == "conflict"
                if not is_retryable or (error.args and error.args[0] in _PACKET_TOO_LARGE):
                    raise
                logger.warning("Chat %s is not saved yet: %s", turn.chat, error)
            await asyncio.sleep(wait)
            wait = min(wait * 2, 2)

    async def _commit(self, change: Change, columns: dict[str, Any]) -> None:
        turn = self.turn
        async with self._writing:
            run = await self.until_saved(
                lambda: atomically(save_step.save_change, turn, change, **columns)
            )
            save_step.apply(turn, change, run)
            self.feed.reset(run.resets or ())
            self.feed.commit(turn.progress.parts)
            self._guard_output()

    def _guard_output(self) -> None:
        if self.turn.request.delivery.store and not self.turn.run.recover:
            self.feed.before_output = lambda: finish_despite_cancel(self._note_shown())

    async def _note_shown(self) -> bool:
        async with self._writing:
            # The output may have been committed while this waited for the lock.
            if self.feed.before_output and self.feed.has_open_output:
                try:
                    await self._set_output_shown(True)
                except TurnLost:
                    return False
                self.feed.before_output = None
        return True

    def _on_quiet(self) -> None:
        if not self.turn.reply.first_text_at:
            self._quiet_note = asyncio.create_task(self._note_quiet())

    async def _note_quiet(self) -> None:
        """The vendor is slow to begin, and until it does, a crash need not end the turn."""
        async with self._writing:
            if not (self.feed.has_open_output or self.feed.outcome):
                self._guard_output()
                with suppress(TurnLost):
                    await self._set_output_shown(False)

    async def _set_output_shown(self, shown: bool) -> None:
        await self.until_saved(lambda: atomically(save_step.set_output_shown, self.turn, shown))
