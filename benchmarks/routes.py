"""Every route, admin page and command, on a small and a large database: `python -m benchmarks.routes`."""

import argparse
import re
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from string import Template
from typing import Any

import httpx
import psutil

from benchmarks import stack
from tests.support.client import AdminClient

SIZES = {  # the measured user's sessions, the rounds of its longest, and all other users' sessions
    "small": (60, 100, 30),
    "large": (1000, 10_000, 98_000),
}
TIMES = 9
COMMANDS = ["create_key", "create_key --tenant new", "migrate", "doctor"]

_LINE = re.compile(r"(\w+) (\S+)(?: (\{.*\}|file))?(?: > (\w+))?( once)?")
_ROUTES = [
    line
    for line in Path(__file__).with_suffix(".txt").read_text().splitlines()
    if line and not line.startswith("#")
]
_SWEEP = """
from chats.reports.statistics import sum_ended_hours
from hub.usage.totals import sum_ended_days
sum_ended_hours(), sum_ended_days()
"""
_FILE = ("notes.txt", "The fox jumps. 狐狸跳过。\n".encode() * 600)  # 20 KB


def fill(hub: stack.OurHub, size: str) -> None:
    sessions, longest, others = SIZES[size]
    hub.filler.add_sessions(user="long", prefix="long", sessions=1, rounds=longest)
    hub.filler.add_sessions(user="benchmark", prefix="mine", sessions=sessions, rounds=10)
    hub.filler.add_sessions(user="others", prefix="other", sessions=others, rounds=10)
    hub.server.manage("shell", "-c", _SWEEP)
    time.sleep(others / 5000)  # for the database to finish writing


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    began, result = time.perf_counter(), work()
    return (time.perf_counter() - began) * 1000, result


class Routes:
    def __init__(self, hub: stack.OurHub, http: httpx.Client, page: str) -> None:
        self.hub, self.http = hub, http
        self.values = [{"n": str(n), "page": page} for n in range(TIMES)]

    def median_ms(self, line: str) -> float:
        method, path, body, name, once = _LINE.fullmatch(line).groups()  # type: ignore[union-attr]
        headers = {"X-User": "long" if "long" in line else "benchmark"}
        timings = []
        for values in self.values[: 1 if once else TIMES]:
            if "$earlier" in path:
                values["earlier"] = self.hub.filler.one("SELECT chat_his_id FROM chat_his_info")
            request = self.http.build_request(
                method,
                Template(path).substitute(values),
                files={"file": _FILE} if body == "file" else None,
                content=None if body in (None, "file") else Template(body).substitute(values),
                headers=headers
                if body == "file"
                else headers | {"Content-Type": "application/json"},
            )
            ms, response = timed(partial(self.http.send, request))
            if not response.is_success or '"code":"error"' in response.text[-500:]:
                raise RuntimeError(f"{line}: {response.status_code} {response.text[-300:]}")
            if name:
                made = response.json()
                values[name] = made["tool_calls"][0]["key"] if name == "call" else made["id"]
            timings.append(ms)
        return statistics.median(timings)

    def last_full_page(self, path: str) -> str:
        pages, headers = [path], {"X-User": "long" if "long" in path else "benchmark"}
        while following := self.http.get(pages[-1], headers=headers).json()["next"]:
            pages.append(following)
        return pages[-2]

    def check_that_none_is_left_out(self) -> None:
        for path, methods in self.http.get("/api/schema").json()["paths"].items():
            for method in methods:
                pattern = f"{method.upper()} {re.sub(r'{.+?}', '[^/]+', path)}([? ]|$)"
                if not any(re.match(pattern, line) for line in _ROUTES):
                    raise RuntimeError(f"routes.txt lacks {method} {path}")


def measure(hub: stack.OurHub, page: str) -> dict[str, float]:
    times, server = {}, psutil.Process(hub.pids[0])
    with AdminClient(hub.server.url) as browser:
        browser.submit("/admin/login/", username="admin", password=hub.server.first_password)
        options = {"headers": hub.headers, "cookies": browser.cookies, "timeout": 120}
    with httpx.Client(base_url=hub.server.url, **options) as http:
        routes = Routes(hub, http, page)
        routes.check_that_none_is_left_out()
        for path in ("/api/v1/sessions", "/api/v1/sessions/long-0/chats"):
            last = routes.last_full_page(path)
            times[f"GET {path}, the last full page"] = routes.median_ms(f"GET {last}")
        for line in _ROUTES:
            before = server.memory_info().rss
            times[line] = routes.median_ms(line)
            if "export" in line:
                times[f"{line}, MB of growth"] = (server.memory_info().rss - before) / 1e6
    for command in COMMANDS:
        times[command], _ = timed(partial(hub.server.manage, *command.split()))
    hub.server.env["HUB_SECRET_KEY"] = "another secret, of some length"
    times["rotate_secret"], _ = timed(partial(hub.server.manage, "rotate_secret"))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    databases = {"MySQL": "hub", "SQLite": None}
    parser.add_argument("--databases", nargs="+", choices=databases, default=list(databases))
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    chosen, columns = parser.parse_args(), {}
    for database in chosen.databases:
        for size in chosen.sizes:
            with (
                stack.services() as around,
                stack.our_hub(
                    around, databases[database], HUB_FETCH_INTERNAL_HOSTS="127.0.0.1"
                ) as hub,
            ):
                fill(hub, size)
                columns[f"{database}, {size}"] = measure(hub, f"{around.mock.url}/page")
    routes = next(iter(columns.values()))
    rows = [[route[:90], *(times[route] for times in columns.values())] for route in routes]
    stack.print_table(["ms", *columns], rows)


if __name__ == "__main__":
    main()
