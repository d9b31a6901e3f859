"""Kills and rolling restarts, each held back until a server is at the moment that it is aimed at."""

import asyncio
import itertools
import random
import time
from dataclasses import dataclass
from math import inf

from benchmarks.drill import moments
from benchmarks.drill.crowd import Crowd
from benchmarks.drill.moments import Activity

KILL, SIGTERM = "kill -9", "SIGTERM"
ANY_SERVER, REDIS, MYSQL = "a server", "Redis", "MySQL"
_AIM_SECONDS = 20  # After this long the fault comes anyway, and the report shows what it hit.
_RECENT = 300  # Aiming looks at no more records than this, to stay quick.
_LEAD_SECONDS = 0.01  # A moment must last this much longer, or it may pass before the kill lands.


@dataclass(frozen=True)
class Fault:
    how: str
    victim: str
    moment: str


@dataclass
class Outage:
    fault: Fault
    victim: str
    since: float  # This is when the process that was ended had been started.
    at: float
    restarted_at: float = inf
    back_at: float = inf


_KILLS = [
    Fault(KILL, ANY_SERVER, moments.INSIDE_A_TOOL),
    Fault(KILL, ANY_SERVER, moments.BETWEEN_STEPS),
    Fault(KILL, ANY_SERVER, moments.WHILE_WAITING),
    Fault(KILL, MYSQL, moments.INSIDE_A_TOOL),
    Fault(KILL, REDIS, moments.IN_THE_TEXT),
    Fault(KILL, ANY_SERVER, moments.AT_THE_LAST_BYTE),
]
_ROLLING_RESTART = [
    Fault(SIGTERM, "first", moments.INSIDE_A_TOOL),
    Fault(SIGTERM, "second", moments.IN_THE_TEXT),
]


def plan_faults(kills: int, rolling_restarts: int, seed: int) -> list[Fault]:
    groups = [[kill] for kill in itertools.islice(itertools.cycle(_KILLS), kills)]
    groups += [_ROLLING_RESTART] * rolling_restarts
    random.Random(seed).shuffle(groups)
    return [fault for group in groups for fault in group]


class Troublemaker:
    def __init__(self, crowd: Crowd) -> None:
        self.crowd, self.deployment = crowd, crowd.deployment
        around = self.deployment.around
        self.processes = {**self.deployment.servers, REDIS: around.redis, MYSQL: around.mysql}
        self.started_at = dict.fromkeys(self.processes, 0.0)
        self.outages: list[Outage] = []

    async def cause(self, faults: list[Fault]) -> None:
        """Each has an equal share of the turns, so that none meets an idle hub."""
        crowd = self.crowd
        share = crowd.count / (len(faults) + 0.5)
        for number, fault in enumerate(faults):
            crowd.allowed = int(share * (number + 1))
            while len(crowd.turns) < int(share * (number + 0.4)):  # noqa: ASYNC110
                await asyncio.sleep(0.05)
            await self._strike(fault, await self._aim(fault))
        crowd.allowed = crowd.count

    async def _aim(self, fault: Fault) -> str:
        """Returns the victim's name."""
        deployment, deadline = self.deployment, time.monotonic() + _AIM_SECONDS
        servers = [fault.victim] if fault.victim in deployment.servers else [*deployment.servers]
        while True:
            responses, tool_runs = deployment.responses.read(), deployment.tool_runs.read()
            recent = Activity(self.crowd.turns, responses[-_RECENT:], tool_runs[-_RECENT:])
            server, now = random.choice(servers), time.monotonic()
            is_there = all(
                recent.count(fault.moment, server, since=self.started_at[server], at=instant)
                for instant in (now, now + _LEAD_SECONDS)
            )
            if is_there or now > deadline:
                return server if fault.victim == ANY_SERVER else fault.victim
            await asyncio.sleep(0.01)

    async def _strike(self, fault: Fault, victim: str) -> None:
        process = self.processes[victim]
        self.outages.append(
            outage := Outage(fault, victim, self.started_at[victim], time.monotonic())
        )
        if fault.how == KILL:
            process.kill()
            await asyncio.sleep(1)
        else:
            await asyncio.to_thread(process.stop)
        outage.restarted_at = self.started_at[victim] = time.monotonic()
        await asyncio.to_thread(process.start)
        outage.back_at = time.monotonic()
