"""Every plain route and admin page, on a small and on a large database: `python -m benchmarks.routes`."""

import argparse
import time
from typing import Any

import httpx
import psutil

from benchmarks import stack
from benchmarks.timing import median_ms
from tests.support.client import AdminClient

SIZES = {  # the measured user's sessions, the rounds of its longest, and all other users' sessions
    "small": (60, 100, 30),
    "large": (1000, 10_000, 98_000),
}
READS = """
    /api/v1/sessions /api/v1/sessions/mine-0 /api/v1/sessions/long-0/chats /api/v1/chats/long-0-50
    /api/v1/chats/long-0-50/events /api/v1/chats/long-0-50/versions /api/v1/chats/long-0-50/receipt
    /api/v1/agents /api/v1/agents/mock /api/v1/search?q=FOX+狐狸
    /api/v1/search?q=nowhere /api/v1/search?q=不存在
    /historyList /historyMessages?sessionId=long-0 /sessionHistory?sessionId=mine-0
    /ai-model-hub/agent/1 /ai-model-hub/session/mine-0 /ai-model-hub/chat/long-0-50 /api/schema /
    /admin/ /admin/agents/agentinfo/ /admin/agents/agentinfo/1/change/ /admin/tenants/user/
    /admin/hub_sessions/sessioninfo/ /admin/hub_sessions/sessioninfo/?q=mine-0
    /admin/hub_sessions/sessioninfo/1/change/
    /admin/chats/chatinfo/ /admin/chats/chatinfo/?q=mine-0 /admin/chats/chatinfo/1/change/
""".split()
WRITES = [
    ("POST", "/api/v1/sessions", {}),
    ("PATCH", "/api/v1/sessions/mine-1", {"pinned": True}),
    ("POST", "/api/v1/sessions/mine-1/fork", {}),
    ("PUT", "/api/v1/chats/long-0-50/feedback", {"rating": "up"}),
    ("POST", "/api/v1/chats/long-0-50/stop", {}),
    ("POST", "/api/v1/chats/long-0-50/regenerate", {}),
    ("POST", "/api/v1/chats/long-0-50/versions/1/restore", {}),
    ("POST", "/api/v1/tokens", {"user": "benchmark"}),
    ("POST", "/api/v1/markdown", {"texts": ["A **short** answer.\n\n" * 50]}),
    (
        "POST",
        "/sessionCallback",
        {"sessionId": "long-0", "requestContent": "Q", "responseContent": "A"},
    ),
]
ONCE = [  # their work grows with the user's data
    ("GET", "/api/v1/sessions/long-0/export"),
    ("GET", "/sessionHistory?sessionId=long-0"),
    ("GET", "/api/v1/users/long/export"),
    ("POST", "/api/v1/sessions/long-0/fork"),
    ("DELETE", "/api/v1/sessions/long-0"),
    ("DELETE", "/api/v1/users/long"),
]


def fill(hub: stack.OurHub, size: str) -> None:
    sessions, longest, others = SIZES[size]
    hub.filler.add_sessions(user="long", prefix="long", sessions=1, rounds=longest)
    hub.filler.add_sessions(user="benchmark", prefix="mine", sessions=sessions, rounds=10)
    hub.filler.add_sessions(user="others", prefix="other", sessions=others, rounds=10)
    hub.server.manage("shell", "-c", "from chats.figures import sum_ended_hours as s; s()")
    time.sleep(others / 5000)  # for the database to finish writing


def measure(hub: stack.OurHub) -> dict[str, float]:
    url, times = hub.server.url, {}
    cookie = admin_cookie(hub)

    def request(method: str, path: str, body: Any = None) -> dict[str, Any]:
        headers = hub.headers | {
            "Cookie": cookie,
            "X-User": "long" if "long" in f"{path}{body}" else "benchmark",
        }
        return {"method": method, "url": url + path, "headers": headers, "json": body}

    def repeated(method: str, path: str, body: Any = None) -> float:
        return median_ms(
            lambda _: request(method, path, body), 15 if "admin" in path or "search" in path else 60
        )

    for path in READS:
        times[f"GET {path}"] = repeated("GET", path)
    for path in ("/api/v1/sessions", "/api/v1/sessions/long-0/chats"):
        pages = [path]
        while following := httpx.request(**request("GET", pages[-1])).json()["next"]:
            pages.append(following.removeprefix(url))
        times[f"GET {path}, the last full page"] = repeated("GET", pages[-2])
    for method, path, body in WRITES:
        times[f"{method} {path}"] = repeated(method, path, body)
    server = psutil.Process(hub.pids[0])
    for method, path in ONCE:
        before = server.memory_info().rss
        times[f"{method} {path}"] = median_ms(lambda _, m=method, p=path: request(m, p), 1)
        if "export" in path:
            times[f"{method} {path}, MB of growth"] = (server.memory_info().rss - before) / 1e6
    return times


def admin_cookie(hub: stack.OurHub) -> str:
    with AdminClient(hub.server.url) as browser:
        browser.submit("/admin/login/", username="admin", password=hub.server.first_password)
        return f"sessionid={browser.cookies['sessionid']}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--databases", nargs="+", choices=["MySQL", "SQLite"], default=["MySQL", "SQLite"]
    )
    columns = {}
    for database in parser.parse_args().databases:
        for size in SIZES:
            with (
                stack.services() as around,
                stack.our_hub(around, "hub" if database == "MySQL" else None) as hub,
            ):
                fill(hub, size)
                columns[f"{database}, {size}"] = measure(hub)
    routes = next(iter(columns.values()))
    stack.print_table(
        ["ms", *columns],
        [[route, *(times[route] for times in columns.values())] for route in routes],
    )


if __name__ == "__main__":
    main()
