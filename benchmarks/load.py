"""Users who hold conversations with a system, and what that cost it."""

import asyncio
import json
import statistics
import time
import uuid
from dataclasses import dataclass, field
from typing import Any, Protocol

import aiohttp
import psutil

from benchmarks.mock_vendor import Script


@dataclass(frozen=True)
class Workload:
    users: int
    turns: int
    script: Script = field(default_factory=Script)
    ramp: float = 0  # seconds over which the users start
    question: str = "What does the fox do?"


class System(Protocol):
    name: str
    pids: list[int]  # the server first

    async def open_session(self, http: aiohttp.ClientSession, name: str) -> str: ...
    def request(self, session: str, question: str) -> dict[str, Any]: ...
    def text_of(self, event: dict[str, Any]) -> str: ...
    async def stored(self, http: aiohttp.ClientSession, session: str) -> list[str] | None: ...


@dataclass
class Result:
    turns: int = 0  # whose whole answer arrived and was stored
    failed: int = 0
    cpu_ms: float = 0  # for each turn
    first_token_ms: list[float] = field(default_factory=list)
    longest_gap_ms: float = 0  # between two pieces of one answer
    seconds: float = 0
    most_open: int = 0
    memory_mb: float = 0

    def first_token(self, percentile: int) -> float:
        return statistics.quantiles(self.first_token_ms, n=100, method="inclusive")[percentile - 1]


async def run(system: System, work: Workload) -> Result:
    timeout = aiohttp.ClientTimeout(total=180)
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0), timeout=timeout
    ) as http:
        sessions = [await system.open_session(http, uuid.uuid4().hex) for _ in range(work.users)]
        users = _Users(system, work, http)
        before, began = cpu_seconds(system.pids), time.perf_counter()
        arrived = await asyncio.gather(*(users.converse(n, s) for n, s in enumerate(sessions)))
        users.result.seconds = time.perf_counter() - began
        await asyncio.sleep(0.5)  # for writes that a system makes after it has answered
        spent, result, answer = cpu_seconds(system.pids) - before, users.result, work.script.answer
        for session, whole in zip(sessions, arrived, strict=True):
            stored = await system.stored(http, session)
            result.turns += whole if stored is None else min(whole, stored.count(answer))
    result.failed = work.users * work.turns - result.turns
    result.cpu_ms = spent * 1000 / max(result.turns, 1)
    result.memory_mb = max(result.memory_mb, _memory_mb(system.pids[0]))
    return result


class _Users:
    def __init__(self, system: System, work: Workload, http: aiohttp.ClientSession) -> None:
        self.system, self.work, self.http = system, work, http
        self.result, self.open = Result(), 0
        self.answer = work.script.answer

    async def converse(self, number: int, session: str) -> int:
        await asyncio.sleep(self.work.ramp * number / self.work.users)
        return sum([await self.turn(session) == self.answer for _ in range(self.work.turns)])

    async def turn(self, session: str) -> str:
        request = self.system.request(session, self.work.script.question(self.work.question))
        began, pieces, pending = time.perf_counter(), [], b""
        last = began
        try:
            async with self.http.post(**request) as response:
                async for data in response.content.iter_any():
                    *lines, pending = (pending + data).split(b"\n")
                    events = (json.loads(line[5:]) for line in lines if line.startswith(b"data: {"))
                    for text in filter(None, map(self.system.text_of, events)):
                        now, result = time.perf_counter(), self.result
                        if pieces:
                            result.longest_gap_ms = max(result.longest_gap_ms, (now - last) * 1000)
                        else:
                            self.opened(began)
                        pieces.append(text)
                        last = now
        except (aiohttp.ClientError, TimeoutError):
            return ""
        finally:
            self.open -= bool(pieces)
        return "".join(pieces)

    def opened(self, began: float) -> None:
        result = self.result
        result.first_token_ms.append((time.perf_counter() - began) * 1000)
        self.open += 1
        if self.open > result.most_open:
            result.most_open = self.open
            if self.open == self.work.users:
                result.memory_mb = _memory_mb(self.system.pids[0])


def _tree(pid: int) -> list[psutil.Process]:
    return [process := psutil.Process(pid), *process.children(recursive=True)]


def cpu_seconds(pids: list[int]) -> float:
    return sum(sum(process.cpu_times()[:2]) for pid in pids for process in _tree(pid))


def _memory_mb(pid: int) -> float:
    return sum(process.memory_info().rss for process in _tree(pid)) / 1e6
