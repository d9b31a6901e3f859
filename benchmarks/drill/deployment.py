"""Two servers on one MySQL and one Redis, with the drill's vendor and tools."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from benchmarks import stack
from benchmarks.drill import journal, tools
from benchmarks.drill.journal import Journal, Response, ToolRun
from tests.support.processes import Hub

AGENT_WITH_TOOLS = "mock-shop"
_CONFIGS = {
    "vendor": "chatgpt",
    "model": "mock",
    "tools": list(tools.NAMES),
    "tool_approval": tools.APPROVERS,
}
_ADD_AGENT = f"""
from agents.models import AgentInfo
AgentInfo.objects.create(
    agent_id={AGENT_WITH_TOOLS!r}, name="shop", user_id=1, configs={_CONFIGS!r}, public=True
)
"""


@dataclass
class Deployment:
    around: stack.Services
    servers: dict[str, Hub]  # These are by the names that the journals use.
    key: str
    responses: Journal[Response]
    tool_runs: Journal[ToolRun]

    @property
    def urls(self) -> list[str]:
        return [server.url for server in self.servers.values()]


def _named(server: str) -> dict[str, str]:
    return {"CHATGPT_KEY": server, "DRILL_SERVER": server}


@contextmanager
def deploy(**settings: str) -> Iterator[Deployment]:
    with stack.services(pinned=False, vendor="benchmarks.drill.vendor") as around:
        responses = Journal(around.folder / journal.VENDOR_FILE, Response)
        tool_runs = Journal(around.folder / journal.TOOLS_FILE, ToolRun)
        settings |= {
            "HUB_TOOLS": ",".join(f"{tools.__name__}.{name}" for name in tools.NAMES),
            "DRILL_TOOLS_FILE": str(around.folder / journal.TOOLS_FILE),
        }
        with (
            stack.our_hub(around, **settings, **_named("first")) as hub,
            Hub(hub.server.folder, env=hub.server.env | _named("second")) as second,
        ):
            hub.server.manage("shell", "-c", _ADD_AGENT)
            servers = {"first": hub.server, "second": second}
            yield Deployment(around, servers, hub.key, responses, tool_runs)
