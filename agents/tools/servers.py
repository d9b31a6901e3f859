"""MCP servers, through the official SDK. Each call has a connection of its own, for its own user."""

import asyncio
import importlib
import logging
from contextlib import AsyncExitStack
from functools import cache, partial
from typing import Any
from urllib.parse import quote

import httpx2

from agents.tools.mcp_http import OneCallClient
from agents.tools.mcp_results import error_text, output_of
from agents.tools.models import ToolServer
from agents.tools.tool import Invocation, OutcomeUnknown, Tool, ToolError, ToolOutput
from hub.base import secrets

logger = logging.getLogger(__name__)

_MAX_PAGES = 20
# The SDK's own limit, of 1 MiB, would lose a whole result for the sake of one large image.
MAX_EVENT_BYTES = 32 * 2**20
# These come from a layer in front of the tool: authentication, or a rate limit.
_REFUSING_STATUSES = (401, 403, 429)


def tools_of(server: ToolServer) -> dict[str, Tool]:
    return {
        f"{server.name}/{name}": Tool(
            tool["description"],
            tool["parameters"],
            partial(_call, server, name),
            repeatable=tool.get("repeatable", False),
        )
        for name, tool in server.tools.items()
    }


async def list_tools(server: ToolServer) -> dict[str, Any]:
    """Ask the server for its tools, and return what to store in its `tools` column."""
    mcp, certificates = await asyncio.to_thread(_load)
    listed: dict[str, Any] = {}
    cursor = None
    async with (
        httpx2.AsyncClient(**_http_options(server, certificates)) as http,
        _client(mcp, server, http, mode="auto") as client,
    ):
        needs_handshake = client.session.initialize_result is not None
        for _ in range(_MAX_PAGES):
            page = await client.list_tools(cursor=cursor)
            for tool in page.tools:
                hints = tool.annotations
                listed[tool.name] = {
                    "description": tool.description or "",
                    "parameters": tool.input_schema,
                    "repeatable": bool(hints and (hints.read_only_hint or hints.idempotent_hint)),
                    "needs_handshake": needs_handshake,
                }
            if not (cursor := page.next_cursor):
                break
    return listed


async def _call(server: ToolServer, name: str, invocation: Invocation) -> ToolOutput:
    mcp, certificates = await asyncio.to_thread(_load)
    headers = _call_headers(mcp, server.tools[name]["parameters"], invocation)
    http = OneCallClient(invocation, headers, **_http_options(server, certificates))
    http.headers["X-User"] = quote(invocation.caller.user_name, safe="@:")
    output = None
    try:
        async with http, AsyncExitStack() as stack:
            client = await _connect(mcp, server, name, http, stack)
            try:
                output = await _send(mcp, client, name, invocation)
            except mcp.MCPError as error:
                output = _output_of_error(mcp, error, http.call_response)
    except Exception as error:
        logger.warning("The connection to the MCP server %s failed", server.name, exc_info=True)
        if output is None:  # Otherwise only the closing failed, and the result stands.
            raise _failure(error, invocation) from None
    assert output is not None
    return output


async def _connect(
    mcp: Any, server: ToolServer, name: str, http: httpx2.AsyncClient, stack: AsyncExitStack
) -> Any:
    """Connect to the server.

    One that was listed with the protocol of 2025 is tried with that first, and is not asked whether
    it has a newer one.
    """
    if server.tools[name].get("needs_handshake"):
        try:
            return await stack.enter_async_context(_client(mcp, server, http, mode="legacy"))
        except Exception as error:
            if not isinstance(first_cause(error), mcp.MCPError):
                raise
            logger.info("The MCP server %s refused the protocol it was listed with", server.name)
    return await stack.enter_async_context(_client(mcp, server, http, mode="auto"))


async def _send(mcp: Any, client: Any, name: str, invocation: Invocation) -> ToolOutput:
    meta = {"user": invocation.caller.user_name, "idempotency_key": invocation.key}
    # Unlike the session's `call_tool`, the client's sends a call again after some answers.
    result = await client.session.call_tool(
        name, invocation.arguments, meta=meta, allow_input_required=True
    )
    if isinstance(result, mcp.types.InputRequiredResult):
        raise OutcomeUnknown(
            "The tool did not finish: it asked for input, which it cannot be given."
        )
    return await asyncio.to_thread(output_of, result)


def _output_of_error(mcp: Any, error: Any, response: httpx2.Response | None) -> ToolOutput:
    """The SDK raises one type both for the server's errors and for answers that it cannot read."""
    if response is None or isinstance(error, mcp.shared.exceptions.ConnectionClosedError):
        raise error
    error_message = error_text(error.error)
    if (
        response.status_code in _REFUSING_STATUSES
        or isinstance(error, mcp.shared.exceptions.SessionNotFoundError)
        or error.code in (mcp.types.HEADER_MISMATCH, mcp.types.UNSUPPORTED_PROTOCOL_VERSION)
    ):
        text = f"The tool was not run: its server refused (HTTP {response.status_code}). {error_message}"
        return ToolOutput(text, is_error=True, effect="not_run")
    media_type = response.headers.get("Content-Type", "").lower()
    if (
        not (response.status_code == 200 or response.is_client_error)
        or not media_type.startswith(("application/json", "text/event-stream"))
        or error.code == mcp.types.PARSE_ERROR
        or error.message.startswith("SSE stream failed")
    ):
        raise OutcomeUnknown(
            f"The tool's server gave no usable answer (HTTP {response.status_code}). {error_message}"
        )
    return ToolOutput(error_message, is_error=True)


def _failure(error: Exception, invocation: Invocation) -> ToolError:
    if not invocation.has_begun:
        return ToolError("The tool was not run: its server cannot be reached, or refused.")
    if isinstance(cause := first_cause(error), OutcomeUnknown):
        return cause
    return OutcomeUnknown("The answer from the tool's server broke off, or could not be read.")


def first_cause(error: Exception) -> Exception:
    """The SDK wraps whatever went wrong in groups."""
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    return error


def _call_headers(mcp: Any, schema: dict[str, Any], invocation: Invocation) -> dict[str, str]:
    """A schema can ask for arguments to be copied into headers.

    The SDK would learn that only by being refused, listing the tools and sending the call again.
    """
    inbound = mcp.shared.inbound
    headers = {"Idempotency-Key": invocation.key}
    if inbound.find_invalid_x_mcp_header(schema) is None:
        headers |= inbound.mcp_param_headers(inbound.x_mcp_header_map(schema), invocation.arguments)
    return headers


def _http_options(server: ToolServer, certificates: Any) -> dict[str, Any]:
    headers = {}
    if server.encrypted_key:
        headers["Authorization"] = f"Bearer {secrets.decrypt(server.encrypted_key)}"
    timeout = httpx2.Timeout(None, connect=10)  # The caller limits the total time.
    return {"headers": headers, "timeout": timeout, "verify": certificates}


def _client(mcp: Any, server: ToolServer, http: httpx2.AsyncClient, *, mode: str) -> Any:
    transport = mcp.client.streamable_http.streamable_http_client(
        server.base_url, http_client=http, max_sse_event_size=MAX_EVENT_BYTES
    )
    # Validating would list the tools for every call, and could discard the result of one that ran.
    return mcp.Client(transport, mode=mode, validate_tool_results=False)


@cache
def _load() -> tuple[Any, Any]:
    """Import the SDK on first use, off the event loop. It is large, and most hubs never need it."""
    for module in ("client.streamable_http", "shared.exceptions", "shared.inbound", "types"):
        importlib.import_module(f"mcp.{module}")
    return importlib.import_module("mcp"), httpx2.create_ssl_context()
