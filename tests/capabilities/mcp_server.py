"""A real MCP server: `python mcp_server.py PORT`."""

import asyncio
import sys

import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver import Context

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


if __name__ == "__main__":
    uvicorn.run(server.streamable_http_app(), host="127.0.0.1", port=int(sys.argv[1]))
