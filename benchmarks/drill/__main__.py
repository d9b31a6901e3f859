import argparse
import asyncio
import random
import sys
from collections import Counter
from functools import partial

import aiohttp
import httpx
import uvloop

from benchmarks import stack
from benchmarks.drill import audit
from benchmarks.drill.users import Turn, User
from tests.support.processes import Hub, Process

USERS = 40


async def take_turns(
    urls: list[str], headers: dict[str, str], count: int, seed: int, done: list[Turn]
) -> None:
    async def converse(user: User, numbers: range) -> None:
        for number in numbers:
            done.append(await user.take_turn(number))

    timeout = aiohttp.ClientTimeout(sock_read=60)
    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(headers=headers, timeout=timeout, connector=connector) as http:
        await asyncio.gather(
            *(
                converse(User(http, urls, f"{seed}-{n}"), range(n, count, USERS))
                for n in range(USERS)
            )
        )


async def cause_faults(victims: list[Process], count: int, done: list[Turn]) -> None:
    """`kill -9` each in turn, evenly over the turns, and start it again."""
    for number, victim in enumerate(victims, 1):
        while len(done) < count * number // (len(victims) + 1):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        victim.kill()
        await asyncio.sleep(1)
        await asyncio.to_thread(victim.start)


def main() -> None:
    parser = argparse.ArgumentParser(description="Turns under faults, then an audit.")
    parser.add_argument("--turns", type=int, default=2000)
    parser.add_argument("--kills", type=int, default=12, help="of servers, Redis and MySQL in all")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--sabotage", action="store_true", help="break a guarantee on purpose")
    given = parser.parse_args()
    env = (
        {"HUB_PIPELINE_STEPS": "benchmarks.drill.saboteur.PassOffAsComplete"}
        if given.sabotage
        else {}
    )
    with (
        stack.services(pinned=False) as around,
        stack.our_hub(around, **env) as hub,
        Hub(hub.server.folder, env=hub.server.env) as second,
    ):
        kinds = [hub.server, around.redis, around.mysql, second]
        victims = [kinds[n % len(kinds)] for n in range(given.kills)]
        random.Random(given.seed).shuffle(victims)
        turns: list[Turn] = []

        async def drill() -> None:
            await asyncio.gather(
                take_turns(
                    [hub.server.url, second.url], hub.headers, given.turns, given.seed, turns
                ),
                cause_faults(victims, given.turns, turns),
            )

        def history_of(session: str) -> list[str]:
            found = httpx.get(
                f"{second.url}/historyMessages?sessionId={session}", headers=hub.headers
            )
            return [message["content"] for message in found.json()["data"]["messages"]]

        uvloop.run(drill())
        calls = httpx.get(f"{around.mock.url}/calls").json()
        found = audit.violations(
            turns, partial(around.mysql.sql, database="hub"), calls, history_of
        )
    print(
        f"{len(turns)} turns under {len(victims)} kills:",
        dict(Counter(t.end["state"] for t in turns)),
    )
    stack.print_table(["violation", "count"], list(found.items()))
    sys.exit(any(found.values()))


if __name__ == "__main__":
    main()
