"""A real MCP server: `python mcp_server.py PORT`. `Gateway` says what is at each path."""

import asyncio
import base64
import json
import sys
from typing import Annotated

import uvicorn
from mcp import MCPError, types
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from pydantic import Field
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response

server = MCPServer("shop")


@server.tool()
def whoami(ctx: Context) -> str:
    """Say who is asking."""
    return (
        f"{ctx.request_context.meta['user']} {ctx.headers['x-user']} {ctx.headers['authorization']}"
    )


@server.tool()
def broken() -> str:
    raise ValueError("out of order")


@server.tool()
async def wait() -> str:
    print("waiting", flush=True)
    try:
        await asyncio.sleep(600)
    finally:
        print("cancelled", flush=True)
    return "done"


@server.tool(annotations=types.ToolAnnotations(read_only_hint=True))
def key(ctx: Context) -> str:
    return f"{ctx.request_context.meta['idempotency_key']} {ctx.headers['idempotency-key']}"


@server.tool(annotations=types.ToolAnnotations(idempotent_hint=True))
def sizes() -> list[int]:
    return [38, 39]


@server.tool(annotations=types.ToolAnnotations(read_only_hint=False))
def give(result: dict) -> types.CallToolResult:
    return types.CallToolResult.model_validate(result)


@server.tool()
def photos(sizes: list[int]) -> types.CallToolResult:
    files = [base64.b64encode(b"\xff\xd8\xff".ljust(size)).decode() for size in sizes]
    images = [types.ImageContent(data=data, mime_type="image/jpeg") for data in files]
    return types.CallToolResult(content=images)


@server.tool()
def refuse(code: int) -> str:
    raise MCPError(code, "The card has expired.", {"card": "visa"})


@server.tool()
def regional(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
    return region


@server.tool()
def unfinished() -> types.InputRequiredResult:
    return types.InputRequiredResult(request_state="again")


class Gateway:
    """Stands before the server, and lists at /requests what has come since it was last asked.

    /mcp is the server as it is, /2025 has only the older protocol and /2026 only the newer.
    /moved redirects to /2025. With ?fault=, a call gets that status, or is cut off ("cut"), or its
    session never closes ("linger").
    """

    def __init__(self, app):
        self.app, self.requests = app, []

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        request = Request(scope, receive)
        unread = [{"type": "http.request", "body": await request.body()}]
        method = json.loads(unread[0]["body"] or "{}").get("method", request.method)

        async def receive_again():
            return unread.pop() if unread else await receive()

        app = self.route(request, method)
        await app(scope | {"path": "/mcp"}, receive_again, send)

    def route(self, request, method):
        path, fault = request.url.path, request.query_params.get("fault")
        if path == "/requests":
            requests, self.requests = self.requests, []
            return JSONResponse(requests)
        self.requests.append({"method": method, "key": request.headers.get("idempotency-key")})
        if path == "/moved":
            return RedirectResponse("/2025")
        if (path, method) in [("/2025", "server/discover"), ("/2026", "initialize")]:
            return Response(status_code=400)
        if (method, fault) == ("DELETE", "linger"):
            return self.linger
        if (method, fault) == ("tools/call", "cut"):
            return self.cut
        if method == "tools/call" and fault and fault.isdigit():
            return Response(status_code=int(fault), headers={"Location": "/mcp"})
        return self.app

    async def linger(self, scope, receive, send):
        while (await receive())["type"] != "http.disconnect":
            pass

    async def cut(self, scope, receive, send):
        headers = [(b"content-type", b"text/event-stream")]
        await send({"type": "http.response.start", "status": 200, "headers": headers})


if __name__ == "__main__":
    uvicorn.run(Gateway(server.streamable_http_app()), host="127.0.0.1", port=int(sys.argv[1]))
