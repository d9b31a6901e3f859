"""Keep this process's turns alive in the database, and end those of processes that have died.

No two clocks are compared. A process is dead when another has looked a number of times in a row and
seen no new beat. A look that fails starts the count again, so after a database outage every live
process has time to beat before any of its turns is touched.
"""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from copy import copy
from typing import Any

from django.db import Error as DatabaseError
from django.db.models import QuerySet

from chats import ending
from chats.models import Run, State, Worker
from chats.runner import LiveTurn, Runner
from chats.turn import INTERRUPTED, STOPPED
from hub.base import prepared
from hub.base.database import Pool, atomically

logger = logging.getLogger(__name__)

TICK = 2.0  # a crash loses at most two ticks of text
LOOKS_UNTIL_DEAD = 7

_pool = Pool("leases", 2)  # apart, so that a flood of requests cannot make this process look dead


class Renewer:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._beat, self._started = 0, 0
        self._saved_size: dict[str, int] = {}
        self._abandoned: Counter[str] = Counter()

    async def tick(self) -> None:
        turns = dict(self._runner.turns)
        if not turns and self._started == self._runner.started and not self._abandoned:
            return
        self._started, self._beat = self._runner.started, self._beat + 1
        sizes = {
            run_id: live.turn.reply.size + len(live.turn.reply.notes)
            for run_id, live in turns.items()
            if time.monotonic() - live.began >= TICK  # most turns end before they need a checkpoint
        }
        grown = [
            turns[run_id] for run_id, size in sizes.items() if size != self._saved_size.get(run_id)
        ]
        running = await _pool.run(self._renew, grown)
        self._saved_size = sizes
        for run_id, live in turns.items():
            if run_id not in running:  # another process has ended it meanwhile
                live.halt(INTERRUPTED)
            elif running[run_id]:  # a stop whose message did not arrive
                live.halt(STOPPED)
        await self._end_abandoned(running.keys() - turns.keys() - self._runner.turns.keys())

    def _renew(self, grown: list[LiveTurn]) -> dict[str, bool]:
        """Returns this process's running runs, and whether each should stop."""
        worker = Worker(id=self._runner.worker, beat=self._beat)
        if not prepared.update(worker, beat=self._beat):
            prepared.insert(worker)
        for start in range(0, len(grown), 100):
            atomically(_checkpoint, grown[start : start + 100])
        return dict(Run.objects.filter(worker=worker.pk).values_list("id", "stop_requested"))

    async def _end_abandoned(self, strangers: set[str]) -> None:
        """Runs of ours that nothing is running, as when a commit's answer was lost on the way."""
        self._abandoned = Counter({run_id: self._abandoned[run_id] + 1 for run_id in strangers})
        for run_id, sightings in self._abandoned.items():
            if sightings >= 3:
                await _pool.run(atomically, ending.interrupt, run_id)


def _checkpoint(turns: list[LiveTurn]) -> None:
    for live in turns:
        if last := (reply := live.turn.reply).last:
            texts: dict[str, Any] = {
                "notes": reply.notes[:] or None,
                "answer": reply.text,
                "reasoning": reply.reasoning,
            }
            prepared.update(
                copy(live.turn.run),
                only_if={"state": State.RUNNING},
                **(texts if live.turn.request.store else {}),
                vendor=last.vendor,
                model=last.call.model.name,
                estimated_input=last.estimated_input,
            )


_Sign = tuple[int | None, bool]  # a worker's beat, and whether it has runs


class Reaper:
    def __init__(self) -> None:
        self._seen: dict[str, tuple[_Sign, int]] = {}  # and for how many looks it has been the same

    async def tick(self) -> None:
        await _pool.run(self.look)

    def look(self) -> None:
        before, self._seen = self._seen, {}
        beats = dict(Worker.objects.values_list("id", "beat"))
        running = Run.objects.filter(worker__isnull=False)
        busy = set(running.values_list("worker", flat=True).distinct())
        # An idle process does not beat, so the count starts again when it takes a turn.
        for worker in {*beats, *filter(None, busy)}:
            sign = beats.get(worker), worker in busy
            last_sign, looks = before.get(worker, (None, 0))
            self._seen[worker] = sign, looks + 1 if sign == last_sign else 0
        for worker, ((beat, is_busy), looks) in self._seen.items():
            if looks >= LOOKS_UNTIL_DEAD and is_busy:
                _interrupt(running.filter(worker=worker))
            elif looks >= LOOKS_UNTIL_DEAD:
                Worker.objects.filter(pk=worker, beat=beat or 0).delete()


def _interrupt(runs: QuerySet[Run]) -> None:
    for run_id in runs.values_list("id", flat=True):
        logger.warning("Run %s is interrupted: its process has stopped answering", run_id)
        try:
            atomically(ending.interrupt, run_id)
        except DatabaseError as error:  # such as a lock that the dead process still holds
            logger.warning("Run %s cannot be ended yet: %s", run_id, error)


def interrupt_all() -> None:
    """For a process that knows that it is the only one, as it starts."""
    _interrupt(Run.objects.filter(worker__isnull=False))


async def keep(runner: Runner) -> None:
    await asyncio.gather(_repeat(Renewer(runner).tick), _repeat(Reaper().tick))


async def _repeat(tick: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(TICK)
        try:
            await tick()
        except DatabaseError as error:
            logger.warning("The leases cannot reach the database: %s", error)
        except Exception:
            logger.exception("The leases failed")
