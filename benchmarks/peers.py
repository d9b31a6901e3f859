"""The systems that the hub is compared with, each in an environment of its own."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import aiohttp

from benchmarks.mock_vendor import Script
from benchmarks.protocols import Completions, Responses
from benchmarks.stack import SERVER_CORE, Services
from tests.support.processes import ROOT, Process, free_port

_ENVIRONMENTS = Path(os.environ.get("PEER_ENVIRONMENTS", ROOT / "benchmarks/.peers"))
_PACKAGES = {
    "agno": "agno[os,openai,sqlite] asyncmy aiosqlite greenlet cryptography",
    "ogx": "ogx sqlite-vec numpy mcp pillow pypdf chardet aiosqlite greenlet",
    "litellm": "litellm[proxy]",
}


def _environment(name: str) -> Path:
    """Installed on first use, for Python 3.12, which OGX needs."""
    folder = _ENVIRONMENTS / name
    if not (folder / "bin/uvicorn").exists():
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--clear", "--python", "3.12", folder], check=True)
        packages = [*_PACKAGES[name].split(), "uvicorn", "uvloop", "httptools"]
        subprocess.run([*uv, "pip", "install", "--python", folder, *packages], check=True)
    return folder


class _Peer:
    package = ""

    def __init__(self, server: Process) -> None:
        self.url, self.pids = server.url, [server.popen.pid]
        installed = next(_environment(self.package).glob(f"lib/*/*/{self.package}-*.dist-info"))
        self.name = f"{type(self).__name__} {installed.stem.partition('-')[2]}"

    async def open_session(self, http: aiohttp.ClientSession, name: str) -> str:
        return name


class Agno(_Peer):
    package = "agno"

    def request(self, session: str, question: str) -> dict[str, Any]:
        form = {
            "message": question,
            "session_id": session,
            "user_id": "benchmark",
            "stream": "true",
        }
        return {"url": f"{self.url}/agents/mock/runs", "data": form}

    def text_of(self, event: dict[str, Any]) -> str:
        return event.get("content", "") if event.get("event") == "RunContent" else ""

    async def stored(self, http: aiohttp.ClientSession, session: str) -> list[str]:
        async with http.get(f"{self.url}/sessions/{session}/runs?type=agent") as response:
            return [run.get("content") for run in await response.json()] if response.ok else []


class OGX(_Peer):
    package = "ogx"

    async def open_session(self, http: aiohttp.ClientSession, name: str) -> str:
        async with http.post(f"{self.url}/v1/conversations", json={}) as response:
            return (await response.json())["id"]

    def request(self, session: str, question: str) -> dict[str, Any]:
        body = {"model": "openai/mock", "input": question, "conversation": session, "stream": True}
        return {"url": f"{self.url}/v1/responses", "json": body}

    text_of = Responses.text_of

    async def stored(self, http: aiohttp.ClientSession, session: str) -> list[str]:
        async with http.get(f"{self.url}/v1/conversations/{session}/items?limit=100") as response:
            items = (await response.json())["data"]
        return [item["content"][0]["text"] for item in items if item.get("role") == "assistant"]


class LiteLLM(_Peer):
    """It stores nothing, so the caller sends the history: five rounds, the others' average."""

    package = "litellm"

    def request(self, session: str, question: str) -> dict[str, Any]:
        earlier = [
            {"role": "user", "content": question},
            {"role": "assistant", "content": Script().answer},
        ]
        body = {"model": "mock", "messages": [*earlier * 5, earlier[0]], "stream": True}
        return {
            "url": f"{self.url}/v1/chat/completions",
            "json": body,
            "headers": {"Authorization": "Bearer sk-benchmark-only"},
        }

    text_of = Completions.text_of

    async def stored(self, http: aiohttp.ClientSession, session: str) -> None:
        return None


class NoServer(LiteLLM):
    """The mock vendor, asked directly: the part of every figure that is no system's doing."""

    def __init__(self, around: Services) -> None:
        self.name, self.url, self.pids = "the mock vendor", around.mock.url, [around.mock.popen.pid]


def _uvicorn(name: str, around: Services, app: list[str], env: dict[str, str]) -> Process:
    port = free_port()
    command = [_environment(name) / "bin/uvicorn", *app, "--port", port, "--no-access-log"]
    folder = around.folder / name
    env = {**env, "HOME": str(folder)}
    return Process(command, folder, port=port, env=env, cores=str(SERVER_CORE))


@contextmanager
def agno(around: Services) -> Iterator[Agno]:
    database = around.mysql.new_database("agno").replace("mysql:", "mysql+asyncmy:")
    env = {"MOCK_URL": f"{around.mock.url}/v1", "MYSQL_URL": database}
    app = ["agno_app:app", "--app-dir", str(ROOT / "benchmarks")]
    with _uvicorn("agno", around, app, env) as server:
        yield Agno(server)


@contextmanager
def ogx(around: Services) -> Iterator[OGX]:
    config = around.folder / "ogx.yaml"
    config.write_text(json.dumps(_ogx_config(around)))
    # It would download a tokenizer at start. LiteLLM's wheel carries the file.
    tokenizers = next(_environment("litellm").glob("lib/*/*/litellm/litellm_core_utils/tokenizers"))
    env = {
        "OGX_CONFIG": str(config),
        "TIKTOKEN_CACHE_DIR": str(tokenizers),
        "OGX_LOGGING": "all=error",
    }
    with _uvicorn("ogx", around, ["ogx.core.server.server:create_app", "--factory"], env) as server:
        yield OGX(server)


@contextmanager
def litellm(around: Services) -> Iterator[LiteLLM]:
    config = around.folder / "litellm.yaml"
    model = {"model": "openai/mock", "api_base": f"{around.mock.url}/v1", "api_key": "mock"}
    settings = {
        "litellm_settings": {"telemetry": False},
        "general_settings": {"master_key": "sk-benchmark-only"},
    }
    config.write_text(
        json.dumps({"model_list": [{"model_name": "mock", "litellm_params": model}], **settings})
    )
    env = {"CONFIG_FILE_PATH": str(config), "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    with _uvicorn("litellm", around, ["litellm.proxy.proxy_server:app"], env) as server:
        yield LiteLLM(server)


def _ogx_config(around: Services) -> dict[str, Any]:
    def provider(kind: str, **config: Any) -> list[dict[str, Any]]:
        return [{"provider_id": kind.partition("::")[2], "provider_type": kind, "config": config}]

    def table(name: str) -> dict[str, str]:
        return {"table_name": name, "backend": "sql"}

    providers = {
        "inference": provider("remote::openai", api_key="mock", base_url=f"{around.mock.url}/v1"),
        "responses": provider("inline::builtin", persistence={"responses": table("responses")}),
        "vector_io": provider(
            "inline::sqlite-vec",
            db_path="vectors.db",
            persistence={"namespace": "v", "backend": "kv"},
        ),
        "files": provider("inline::localfs", storage_dir="files", metadata_store=table("files")),
        "tool_runtime": provider("remote::model-context-protocol"),
    }
    stores = {name: table(name) for name in ("inference", "conversations", "prompts", "connectors")}
    return {
        "version": 2,
        "distro_name": "benchmark",
        "apis": [*providers, "conversations"],
        "providers": providers,
        "storage": {
            "backends": {
                "kv": {"type": "kv_sqlite", "db_path": "./kv.db"},
                "sql": {"type": "sql_sqlite", "db_path": "./sql.db"},
            },
            "stores": {**stores, "metadata": {"namespace": "registry", "backend": "kv"}},
        },
    }
