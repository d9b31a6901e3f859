"""The ways in which a user and the staff end a turn's wait."""

import asyncio
import random
import time
from contextlib import suppress
from typing import Any

import aiohttp

from benchmarks.drill.turn import Turn, Verdict, Wait

MANNERS = {
    "approved": 30,
    "denied": 15,
    "stopped": 10,
    "decided twice": 15,
    "decided by two at once": 20,
    "tried by the user first": 10,
}
PATIENCE_SECONDS = 150


async def post(
    http: aiohttp.ClientSession, urls: list[str], path: str, **request: Any
) -> tuple[int, Any]:
    """Returns the status and the body, from the first of the servers that answers."""
    async with asyncio.timeout(PATIENCE_SECONDS):
        while True:
            for url in urls:
                with suppress(aiohttp.ClientError):
                    async with http.post(f"{url}/api/v1{path}", **request) as response:
                        if response.status != 503:
                            return response.status, await response.json()
            await asyncio.sleep(0.25)


class Deciders:
    """The user decides with a token, and the staff with the key."""

    def __init__(self, http: aiohttp.ClientSession, urls: list[str], token: str) -> None:
        self.http, self.urls, self.token = http, urls, token

    async def end_wait(self, turn: Turn, calls: list[dict[str, Any]], dice: random.Random) -> None:
        [manner] = dice.choices(list(MANNERS), list(MANNERS.values()))
        turn.waits.append(wait := Wait(time.monotonic(), manner))
        await asyncio.sleep(dice.uniform(0, 2))
        wait.ended_at = time.monotonic()
        if manner == "stopped":
            await self.stop(turn)
        await asyncio.gather(*(self._decide(turn, call, manner, dice) for call in calls))

    async def stop(self, turn: Turn) -> None:
        turn.stopped_at = min(turn.stopped_at, time.monotonic())
        status, body = await post(
            self.http, random.sample(self.urls, 2), f"/chats/{turn.chat}/stop"
        )
        if status != 200:
            raise RuntimeError(f"turn {turn.number}: its stop got {status} {body}")

    async def _decide(
        self, turn: Turn, call: dict[str, Any], manner: str, dice: random.Random
    ) -> None:
        urls, one, other = dice.sample(self.urls, 2), dice.random() < 0.7, dice.random() < 0.5

        async def send(approve: bool, by: str = call["approval"], urls: list[str] = urls) -> None:
            is_entitled = by in ("staff", call["approval"])
            verdict = Verdict(call["key"], approve, is_entitled, time.monotonic())
            turn.verdicts.append(verdict)
            headers = {"Authorization": f"Bearer {self.token}"} if by == "user" else {}
            path, body = f"/tool-calls/{call['key']}/decision", {"approve": approve}
            verdict.status, _ = await post(self.http, urls, path, json=body, headers=headers)

        match manner:
            case "approved" | "stopped":  # An approval that comes after a stop must run nothing.
                await send(True)
            case "denied":
                await send(False)
            case "decided twice":
                await send(one)
                await send(other, urls=urls[::-1])
            case "decided by two at once":
                await asyncio.gather(send(one), send(other, "staff", urls[::-1]))
            case "tried by the user first":
                await send(True, "user")
                await send(False, "staff")
