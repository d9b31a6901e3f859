"""Users who leave, stop, repeat themselves and re-answer, and remember what they were told."""

import asyncio
import json
import random
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import Any

import aiohttp

from benchmarks.drill.approvals import PATIENCE_SECONDS, Deciders
from benchmarks.drill.deployment import AGENT_WITH_TOOLS
from benchmarks.drill.script import draw_script
from benchmarks.drill.turn import Listener, Turn

HABITS = {"plain": 50, "leaves": 25, "stops": 10, "repeats": 15}


class User:
    def __init__(self, http: aiohttp.ClientSession, urls: list[str], name: str, token: str) -> None:
        self.http, self.urls, self.name = http, urls, name
        self.deciders = Deciders(http, urls, token)
        self.last_turn: Turn | None = None

    def plan_turn(self, number: int, dice: random.Random) -> Turn:
        [habit] = dice.choices(list(HABITS), list(HABITS.values()))
        recover, session = dice.random() < 0.5, f"{self.name}-{dice.randrange(2)}"
        earlier = self.last_turn
        is_content = earlier is None or earlier.end["state"] == "completed"
        if dice.random() >= (0.12 if is_content else 0.5):
            earlier = None
        script = draw_script(dice, number, recover=recover, earlier=earlier and earlier.script)
        listeners = [Listener(), Listener()] if habit == "repeats" else [Listener()]
        session = earlier.session if earlier else session
        return Turn(script, habit, recover, self.name, session, earlier, listeners)

    async def take_turn(self, turn: Turn, dice: random.Random) -> None:
        await asyncio.gather(*(self._follow(turn, each, dice) for each in turn.listeners))
        self.last_turn = turn

    async def _follow(self, turn: Turn, listener: Listener, dice: random.Random) -> None:
        """Until its last event, through whichever server answers."""
        interruptions = {"leaves": 3, "stops": 1}.get(turn.habit, 0)
        chance = 0.15 if turn.script.steps else 0.4  # It should reach the later steps too.
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with suppress(aiohttp.ClientError, TimeoutError):
                async with aclosing(self._events(turn, listener)) as events:
                    async for name, data in events:
                        listener.take(name, data)
                        if listener.end:
                            return
                        if name == "started":
                            turn.chats.add(data["id"])
                        elif name == "waiting" and listener is turn.listeners[0]:
                            calls = [c for c in data["tool_calls"] if c["state"] == "waiting"]
                            await self.deciders.end_wait(turn, calls, dice)
                        elif interruptions and random.random() < chance:
                            interruptions -= 1
                            if turn.habit == "leaves":
                                break
                            await self.deciders.stop(turn)
            await asyncio.sleep(0.25)
        raise TimeoutError(f"turn {turn.number} never ended: {turn}")

    def _request(self, turn: Turn, listener: Listener) -> dict[str, Any]:
        chats = f"{random.choice(self.urls)}/api/v1/chats"
        if listener.last_event:
            url = f"{chats}/{turn.chat}/events"
            return {"method": "GET", "url": url, "headers": {"Last-Event-ID": listener.last_event}}
        body = {
            "content": turn.script.question,
            "agent": AGENT_WITH_TOOLS if turn.script.steps else "mock",
            "stream": True,
            "recover": turn.recover,
        }
        if turn.earlier:
            chats = f"{chats}/{turn.earlier.chat}/regenerate"
        else:
            body["session"] = turn.session
        headers = {"Idempotency-Key": str(turn.number)}
        return {"method": "POST", "url": chats, "json": body, "headers": headers}

    async def _events(self, turn: Turn, listener: Listener) -> AsyncIterator[tuple[str, Any]]:
        async with self.http.request(**self._request(turn, listener)) as response:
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
                        listener.last_event = fields["id"]
                        yield fields["event"], json.loads(fields["data"])
