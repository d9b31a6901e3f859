"""MCP servers, through the official SDK. Each call has a connection of its own, for its own user."""

import asyncio
import importlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache, partial
from typing import Any
from urllib.parse import quote

import httpx2

from agents.tools.models import ToolServer
from agents.tools.tool import Tool, ToolError
from hub.base import secrets
from hub.base.jsonstream import encode
from hub.tenants.access import Caller

_MAX_PAGES = 20


def tools_of(server: ToolServer) -> dict[str, Tool]:
    return {
        f"{server.name}/{name}": Tool(
            tool["description"], tool["parameters"], partial(_call, server, name)
        )
        for name, tool in server.tools.items()
    }


async def list_tools(server: ToolServer) -> dict[str, Any]:
    listed: dict[str, Any] = {}
    cursor = None
    async with _connected(server, {}) as client:
        for _ in range(_MAX_PAGES):
            page = await client.list_tools(cursor=cursor)
            listed |= {
                t.name: {"description": t.description or "", "parameters": t.input_schema}
                for t in page.tools
            }
            if not (cursor := page.next_cursor):
                break
    return listed


async def _call(server: ToolServer, name: str, arguments: dict[str, Any], caller: Caller) -> str:
    async with _connected(server, {"X-User": quote(caller.user_name, safe="@:")}) as client:
        result = await client.call_tool(name, arguments, meta={"user": caller.user_name})
    parts = [
        getattr(getattr(part, "resource", part), "text", f"[{part.type}]")
        for part in result.content
    ]
    text = "\n".join(parts) or encode(result.structured_content).decode()
    if result.is_error:
        raise ToolError(text)
    return text


@asynccontextmanager
async def _connected(server: ToolServer, headers: dict[str, str]) -> AsyncIterator[Any]:
    mcp, certificates = await asyncio.to_thread(_load)
    if server.encrypted_key:
        headers["Authorization"] = f"Bearer {secrets.decrypt(server.encrypted_key)}"
    timeout = httpx2.Timeout(None, connect=10)  # the caller limits the whole
    async with (
        httpx2.AsyncClient(headers=headers, timeout=timeout, verify=certificates) as http,
        mcp.Client(
            mcp.client.streamable_http.streamable_http_client(server.base_url, http_client=http)
        ) as client,
    ):
        yield client


@cache
def _load() -> tuple[Any, Any]:
    """On first use and off the event loop: the SDK is large, and most hubs never need it."""
    importlib.import_module("mcp.client.streamable_http")
    return importlib.import_module("mcp"), httpx2.create_ssl_context()
