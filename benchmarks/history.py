"""The history service's speed, beside an empty Django view: `python -m benchmarks.history`."""

import sys
from functools import partial
from typing import Any

from benchmarks import bulk, stack
from benchmarks.timing import median_ms, rate
from tests.support.processes import ROOT, Hub, Process, free_port


def stock_django(around: stack.Services) -> Process:
    port = free_port()
    app = ["benchmarks.stock_django:application", "--app-dir", ROOT, "--lifespan", "off"]
    command = [sys.executable, "-m", "uvicorn", *app, "--port", port, "--no-access-log"]
    return Process(command, around.folder, port=port, cores=str(stack.SERVER_CORE))


def main() -> None:
    with stack.services() as around, stack.our_hub(around) as hub:
        sql = partial(around.mysql.sql, database="hub")
        bulk.add_sessions(sql, user="others", prefix="other", sessions=100_000, rounds=10)
        bulk.add_sessions(sql, user="benchmark", prefix="short", sessions=100, rounds=10)
        bulk.add_sessions(sql, user="benchmark", prefix="long", sessions=1, rounds=10_000)

        def read(url: str, session: str) -> dict[str, Any]:
            return {"url": f"{url}/historyMessages?sessionId={session}", "headers": hub.headers}

        def write(number: int) -> dict[str, Any]:
            body = {
                "sessionId": f"new-{number % 100}",
                "requestContent": "Q" * 50,
                "responseContent": "A" * 350,
            }
            url = f"{hub.server.url}/sessionCallback"
            return {"method": "POST", "url": url, "json": body, "headers": hub.headers}

        with stock_django(around) as stock:
            rates = {"an empty async view on stock Django": rate(lambda _: {"url": stock.url})}
        sizes = []
        no_redis = Hub(
            hub.server.folder, env={**hub.server.env, "REDIS_URL": ""}, cores=hub.server.cores
        )
        with no_redis:
            for source, url in [("the cache", hub.server.url), ("the database", no_redis.url)]:
                rates[f"/historyMessages from {source}"] = rate(
                    lambda n, url=url: read(url, f"short-{n % 100}")
                )
                times = [
                    median_ms(lambda _, u=url, s=s: read(u, s), 2000) for s in ("short-0", "long-0")
                ]
                sizes.append([source, *(f"{ms:.2f}" for ms in times)])
        rates["/sessionCallback"] = rate(write)
    yardstick = next(iter(rates.values()))
    rows = [[name, round(value), f"{value / yardstick:.0%}"] for name, value in rates.items()]
    stack.print_table(["route", "requests a second", "of the empty view"], rows)
    stack.print_table(["context read from", "10 rounds, ms", "10,000 rounds, ms"], sizes)


if __name__ == "__main__":
    main()
