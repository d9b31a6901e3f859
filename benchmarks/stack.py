"""The hub with all that it runs on. It has one core; everything else shares another."""

import os
import sqlite3
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import aiohttp

from tests.support.processes import ROOT, Hub, MySQL, Process, free_port

SERVER_CORE, OTHER_CORE = sorted(os.sched_getaffinity(0))[:2]


@dataclass
class Services:
    folder: Path
    mock: Process
    mysql: MySQL


@contextmanager
def services() -> Iterator[Services]:
    os.sched_setaffinity(0, {OTHER_CORE})  # children inherit it
    port = free_port()
    command = [sys.executable, ROOT / "benchmarks/mock_vendor.py", port]
    with (
        tempfile.TemporaryDirectory() as folder,
        Process(command, folder, port=port) as mock,
        MySQL(Path(folder, "mysql")) as mysql,
    ):
        yield Services(Path(folder), mock, mysql)


@dataclass
class OurHub:
    """Asked through the original protocol."""

    server: Hub
    key: str
    sql: Callable[[str], list[Any]]
    name: str = "AI Model Hub"
    agent: str = "mock"
    pids: list[int] = field(default_factory=list)

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.key}", "X-User": "benchmark"}

    async def open_session(self, http: aiohttp.ClientSession, name: str) -> str:
        return name

    def request(self, session: str, question: str) -> dict[str, Any]:
        body = {"agent": self.agent, "session": session, "content": question}
        url = f"{self.server.url}/ai-model-hub/ai/stream/chat"
        return {"url": url, "headers": self.headers, "json": body}

    def text_of(self, event: dict[str, Any]) -> str:
        return event["messages"][0]["content"] if "messages" in event else ""

    async def stored(self, http: aiohttp.ClientSession, session: str) -> list[str]:
        query = (
            f"SELECT answer FROM chat_info WHERE state = 'completed' AND session_id = '{session}'"
        )
        return [answer for (answer,) in self.sql(query)]


_AGENTS = """
from agents.models import AgentInfo
for agent_id, vendor in [("mock", "chatgpt"), ("mock-ollama", "ollama")]:
    configs = {"vendor": vendor, "model": "mock"}
    AgentInfo.objects.create(agent_id=agent_id, name=agent_id, user_id=1, configs=configs)
"""


@contextmanager
def our_hub(around: Services, database: str | None = "hub") -> Iterator[OurHub]:
    """With no database named, the embedded hub: SQLite and nothing else."""
    env = {
        "CHATGPT_KEY": "mock",
        "CHATGPT_BASE_URL": f"{around.mock.url}/v1",
        "OLLAMA_BASE_URL": around.mock.url,
    }
    if database:
        env["DATABASE_URL"] = around.mysql.new_database(database)
    folder = around.folder / (database or "embedded")
    with ExitStack() as running:
        server = running.enter_context(Hub(folder, env=env, cores=str(SERVER_CORE)))
        server.manage("shell", "-c", _AGENTS)

        def sql(query: str) -> list[Any]:
            if database:
                return around.mysql.sql(query, database=database)
            return sqlite3.connect(folder / "hub-data/hub.sqlite3").execute(query).fetchall()

        yield OurHub(server, server.first_key, sql, pids=[server.popen.pid])


def print_table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(f"{c:.1f}" if isinstance(c, float) else str(c) for c in row), "|")
    print(flush=True)
