"""The users, who share out the turns. They take no more than the faults have made room for."""

import asyncio
import random

import aiohttp

from benchmarks.drill.approvals import post
from benchmarks.drill.deployment import Deployment
from benchmarks.drill.turn import Turn
from benchmarks.drill.users import User

USERS = 40


class Crowd:
    def __init__(self, deployment: Deployment, count: int, seed: int) -> None:
        self.deployment, self.count, self.seed = deployment, count, seed
        self.turns: list[Turn] = []  # These have begun.
        self.allowed = 0

    async def take_turns(self) -> None:
        await asyncio.gather(*(self._converse(f"user{n}") for n in range(USERS)))

    async def _converse(self, name: str) -> None:
        urls = self.deployment.urls
        headers = {"Authorization": f"Bearer {self.deployment.key}", "X-User": name}
        timeout = aiohttp.ClientTimeout(sock_read=60)
        async with aiohttp.ClientSession(headers=headers, timeout=timeout) as http:
            _, made = await post(http, urls, "/tokens", json={"user": name, "expires_in": 86_400})
            user = User(http, urls, name, made["token"])
            while (number := len(self.turns)) < self.count:
                if number >= self.allowed:
                    await asyncio.sleep(random.uniform(0.05, 0.5))
                    continue
                dice = random.Random(f"{self.seed}-{number}")
                self.turns.append(turn := user.plan_turn(number, dice))
                await user.take_turn(turn, dice)
