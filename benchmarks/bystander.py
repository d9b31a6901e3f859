"""What a bystander notices while one user token works at every limit, and past it.

The bystander begins a turn every 20 ms, whether or not the last has ended, so that a pause of the
server counts for as long as it lasts. The greedy user is a process of its own, at a low priority.
"""

import argparse
import asyncio
import json
import os
import statistics
import sys
import time
import uuid
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from multiprocessing import get_context

import aiohttp
import psutil
import uvloop

from benchmarks import greedy
from benchmarks.mock_vendor import Script
from benchmarks.stack import OurHub, our_hub, print_table, services

INTERVAL = 0.02
CONNECTIONS = 8  # of the greedy user
MAX_SLOWDOWN, MAX_GROWTH_MB = 3, 300
_SCRIPT = Script(tokens=5)
_KINDS = {kind.__name__: kind for kind in greedy.KINDS}


@dataclass
class Noticed:
    first_token_ms: list[float] = field(default_factory=list)
    failed: int = 0
    server_mb: float = 0
    readers_mb: float = 0

    @property
    def p99(self) -> float:
        return statistics.quantiles(self.first_token_ms, n=100, method="inclusive")[98]


async def watch(hub: OurHub, seconds: float) -> Noticed:
    noticed, server = Noticed(), psutil.Process(hub.pids[0])

    async def turn(http: aiohttp.ClientSession) -> None:
        began, text = time.perf_counter(), ""
        try:
            async with http.post(**hub.request("", _SCRIPT.question("Q"))) as response:
                async for line in response.content:
                    piece = hub.text_of(json.loads(line[5:])) if line.startswith(b"data:") else ""
                    if piece and not text:
                        noticed.first_token_ms.append((time.perf_counter() - began) * 1000)
                    text += piece
        finally:
            noticed.failed += text != _SCRIPT.answer

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
        turns = []
        for number in range(round(seconds / INTERVAL)):
            turns.append(asyncio.create_task(turn(http)))
            await asyncio.sleep(INTERVAL * 0.75)
            if number % 10 == 0:
                noticed.readers_mb = max(noticed.readers_mb, _children_mb(server))
            await asyncio.sleep(INTERVAL * 0.25)
        await asyncio.gather(*turns, return_exceptions=True)
    noticed.server_mb = _peak_mb(server)
    return noticed


def _peak_mb(process: psutil.Process) -> float:
    """The most that it has ever held, which Linux notes, so that no short peak is missed."""
    with open(f"/proc/{process.pid}/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1000


def _children_mb(process: psutil.Process) -> float:
    try:
        readers = [each for each in process.children() if "serve" not in each.cmdline()]
        return sum(each.memory_info().rss for each in readers) / 1e6
    except psutil.Error:
        return 0


def prepare(hub_url: str, key: str, names: list[str]) -> tuple[str, str]:
    """In the greedy user's process. Returns a new user's token, and a session of theirs."""

    async def work() -> tuple[str, str]:
        async with aiohttp.ClientSession() as http:
            minter = greedy.Greedy(http, hub_url, key)
            made = await minter.send("POST", "/api/v1/tokens", {"user": uuid.uuid4().hex})
            user = greedy.Greedy(http, hub_url, token := json.loads(made)["token"])
            await user.send("POST", "/api/v1/sessions", {"id": user.session})
            for store in max((greedy.KINDS[_KINDS[name]] for name in names), key=len):
                await store(user)
            return token, user.session

    greedy.bodies()
    return uvloop.run(work())


def press(hub_url: str, token: str, session: str, names: list[str], seconds: float) -> Counter[int]:
    """In the greedy user's process. Returns the statuses that it was given."""

    async def repeat(user: greedy.Greedy, kind: greedy.Kind) -> None:
        while True:
            await kind(user)

    async def work() -> Counter[int]:
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
            user = greedy.Greedy(http, hub_url, token)
            user.session = session
            kinds = names if len(names) > 1 else names * CONNECTIONS
            loops = [asyncio.create_task(repeat(user, _KINDS[name])) for name in kinds]
            ended, _ = await asyncio.wait(loops, timeout=seconds)
            for loop in loops:
                loop.cancel()
            for loop in ended:
                loop.result()
            await asyncio.gather(*loops, return_exceptions=True)
            return user.statuses

    return uvloop.run(work())


def measure(hub: OurHub, names: list[str], seconds: float) -> bool:
    """Prints a table, and returns whether every goal is met."""
    url, rows, server = hub.server.url, [], psutil.Process(hub.pids[0])
    uvloop.run(watch(hub, 2))
    quiet = uvloop.run(watch(hub, 2 * seconds))
    rows.append(("nothing", quiet, Counter[int]()))
    with ProcessPoolExecutor(1, get_context("spawn"), os.nice, (19,)) as user:
        for kinds in [[name] for name in names] + ([names] if len(names) > 1 else []):
            token, session = user.submit(prepare, url, hub.key, kinds).result()
            pressing = user.submit(press, url, token, session, kinds, seconds)
            noticed = uvloop.run(watch(hub, seconds))
            label = kinds[0].replace("_", " ") if len(kinds) == 1 else "all of these at once"
            rows.append((label, noticed, pressing.result()))
            _wait_until_idle(server)
    header = ["the user sends", "p50 ms", "p99 ms", "x quiet", "worst ms", "failed", "MB more"]
    print_table(
        [*header, "readers' MB", "its statuses"],
        [
            [
                *(label, statistics.median(each.first_token_ms), each.p99, each.p99 / quiet.p99),
                *(max(each.first_token_ms), each.failed, round(each.server_mb - quiet.server_mb)),
                *(round(each.readers_mb), dict(sorted(statuses.items()))),
            ]
            for label, each, statuses in rows
        ],
    )
    return all(
        each.p99 <= MAX_SLOWDOWN * quiet.p99
        and each.server_mb - quiet.server_mb < MAX_GROWTH_MB
        and not (each.failed or statuses[500])
        for _, each, statuses in rows
    )


def _wait_until_idle(server: psutil.Process) -> None:
    """Work that one user began must not count against the next kind, with another user."""
    for _ in range(5):
        if server.cpu_percent(interval=3) < 1 and not server.children():
            return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", help=f"by default all: {', '.join(_KINDS)}")
    parser.add_argument("--seconds", type=float, default=15, help="for each kind")
    parser.add_argument("--only", choices=["SQLite", "MySQL"])
    arguments, met = parser.parse_args(), []
    with services(pinned=False) as around:
        for name, database in [("SQLite", None), ("MySQL", "hub")]:
            if arguments.only in (None, name):
                with our_hub(around, database) as hub:
                    print(f"{name}\n")
                    met.append(measure(hub, arguments.kinds or list(_KINDS), arguments.seconds))
    print("Every goal is met." if all(met) else "A goal is missed.")
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
