"""The history service's speed, beside an empty Django view: `python -m benchmarks.history`."""

import sys
from statistics import median
from typing import Any

from benchmarks import stack
from benchmarks.timing import median_ms, rate
from tests.support.processes import ROOT, Hub, Process, free_port


def stock_django(around: stack.Services) -> Process:
    port = free_port()
    app = ["benchmarks.stock_django:application", "--app-dir", ROOT, "--lifespan", "off"]
    command = [sys.executable, "-m", "uvicorn", *app, "--port", port, "--no-access-log"]
    return Process(command, around.folder, port=port, cores=str(stack.SERVER_CORE))


def main() -> None:
    with stack.services() as around, stack.our_hub(around) as hub:
        hub.filler.add_sessions(user="others", prefix="other", sessions=100_000, rounds=10)
        hub.filler.add_sessions(user="benchmark", prefix="short", sessions=100, rounds=10)
        hub.filler.add_sessions(user="benchmark", prefix="long", sessions=1, rounds=10_000)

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

        env = {**hub.server.env, "REDIS_URL": ""}
        uncached = Hub(hub.server.folder, env=env, cores=hub.server.cores)
        cached = hub.server.url
        with stock_django(around) as stock, uncached:
            requests = {
                "an empty async view on stock Django": lambda _: {"url": stock.url},
                "/historyMessages from the cache": lambda n: read(cached, f"short-{n % 100}"),
                "/historyMessages with no Redis": lambda n: read(uncached.url, f"short-{n % 100}"),
                "/sessionCallback": write,
            }
            # In turns, so that none has the database's slow minute after the fill to itself.
            passes = [{name: rate(r, 4000) for name, r in requests.items()} for _ in range(3)]
            rates = {name: median(each[name] for each in passes) for name in requests}

            def time_read(url: str, session: str) -> str:
                return f"{median_ms(lambda _: read(url, session), 2000):.2f}"

            sizes = [
                [source, time_read(url, "short-0"), time_read(url, "long-0")]
                for source, url in [("the cache", cached), ("the database", uncached.url)]
            ]
    yardstick = next(iter(rates.values()))
    rows = [[name, round(value), f"{value / yardstick:.0%}"] for name, value in rates.items()]
    stack.print_table(["route", "requests a second", "of the empty view"], rows)
    stack.print_table(["context read from", "10 rounds, ms", "10,000 rounds, ms"], sizes)


if __name__ == "__main__":
    main()
