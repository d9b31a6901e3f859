"""Users who leave, stop, repeat themselves and re-answer, and remember what they were told."""

import asyncio
import json
import random
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from typing import Any

import aiohttp

from benchmarks.mock_vendor import Script

HABITS = {"plain": 40, "leaves": 20, "stops": 10, "repeats": 10, "vendor cut": 10, "re-answers": 10}
_TRIES = 600  # of a request, a quarter of a second apart


@dataclass
class Turn:
    number: int
    habit: str
    script: Script
    session: str
    chats: set[str] = field(default_factory=set)  # every id that it was given
    heard: str = ""
    last_event: str = ""
    end: dict[str, Any] = field(default_factory=dict)

    @property
    def question(self) -> str:
        return self.script.question("Tell me more.")


class User:
    def __init__(self, http: aiohttp.ClientSession, urls: list[str], seed: str) -> None:
        self.http, self.urls, self.name = http, urls, seed
        self.plan = random.Random(seed)
        self.completed: dict[str, str] = {}  # the last completed chat of each session

    async def take_turn(self, number: int) -> Turn:
        [habit] = self.plan.choices(list(HABITS), list(HABITS.values()))
        # A few are long enough to be checkpointed.
        tokens = 300 if self.plan.random() < 0.03 else self.plan.randint(10, 60)
        cut = self.plan.randint(1, tokens - 1) if habit == "vendor cut" else 0
        session = f"{self.name}-{self.plan.randrange(2)}"
        turn = Turn(number, habit, Script(tokens, 0.02, f"t{number}", cut), session)
        if habit == "repeats":
            await asyncio.gather(
                self._follow(turn), self._follow(Turn(**{**vars(turn), "end": {}}))
            )
        else:
            await self._follow(turn)
        if turn.end["state"] == "completed":
            self.completed[session] = turn.end["id"]
        return turn

    async def _follow(self, turn: Turn) -> None:
        """Until its last event, through whichever server answers."""
        interruptions = {"leaves": 3, "stops": 1}.get(turn.habit, 0)
        for _ in range(_TRIES):
            with suppress(aiohttp.ClientError, TimeoutError):
                async with aclosing(self._events(turn)) as events:
                    async for name, data in events:
                        if name == "started":
                            turn.chats.add(data["id"])
                        elif name == "delta":
                            turn.heard += data["text"]
                        else:
                            turn.end = data
                            return
                        if interruptions and random.random() < 0.4:
                            interruptions -= 1
                            if turn.habit == "leaves":
                                break
                            await self._stop(turn)
            await asyncio.sleep(0.25)
        raise TimeoutError(f"turn {turn.number} never ended")

    async def _stop(self, turn: Turn) -> None:
        async with self.http.post(
            f"{random.choice(self.urls)}/api/v1/chats/{min(turn.chats)}/stop"
        ):
            pass

    def _request(self, turn: Turn) -> dict[str, Any]:
        chats = f"{random.choice(self.urls)}/api/v1/chats"
        if turn.last_event:
            url = f"{chats}/{min(turn.chats)}/events"
            return {"method": "GET", "url": url, "headers": {"Last-Event-ID": turn.last_event}}
        body = {"content": turn.question, "agent": "mock", "stream": True}
        if turn.habit == "re-answers" and turn.session in self.completed:
            chats = f"{chats}/{self.completed[turn.session]}/regenerate"
        else:
            body["session"] = turn.session
        headers = {"Idempotency-Key": str(turn.number)}
        return {"method": "POST", "url": chats, "json": body, "headers": headers}

    async def _events(self, turn: Turn) -> AsyncIterator[tuple[str, Any]]:
        async with self.http.request(**self._request(turn)) as response:
            if response.status == 503:
                return
            if response.status != 200:
                raise RuntimeError(f"turn {turn.number}: {response.status} {await response.text()}")
            pending = b""
            async for data in response.content.iter_any():
                *blocks, pending = (pending + data).split(b"\n\n")
                for block in blocks:
                    fields = dict(line.split(": ", 1) for line in block.decode().split("\n"))
                    if "data" in fields:
                        turn.last_event = fields["id"]
                        yield fields["event"], json.loads(fields["data"])
