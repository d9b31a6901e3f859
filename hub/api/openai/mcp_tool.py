"""The tool of type `mcp` that stands for the agent's own tools.

OpenAI's Agents SDK handles an approval request only if it declared a server with that label. So
the hub takes the label from such a tool, and nothing else: it gives no tool and lifts no rule.
"""

from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import Field

from chats.models import Run
from hub.api.bodies import checked
from hub.api.openai.base import Json, Strict, unsupported

_DEFAULT_LABEL = "hub"
_OTHER_SERVER = (
    "cannot reach an MCP server that a request names. Add the server to the agent, and give a "
    "tool of type mcp only a server_label, to stand for the agent's own tools"
)


class _AgentsTools(Strict):
    harmless_values = {
        "headers": ({},),
        "defer_loading": (False,),
        "allowed_callers": (["direct"],),
    }

    type: Literal["mcp"]
    server_label: Annotated[str, Field(min_length=1, max_length=64)]
    server_description: str = ""
    server_url: str = ""
    require_approval: Literal["always", "never"] | dict[str, Any] = "always"


def is_mcp(tool: Json) -> bool:
    return tool.get("type") == "mcp"


def check_mcp_tools(tools: list[Json], *, own_host: str) -> None:
    """Refuses what the hub would otherwise ignore: another server, its secrets, or a tool filter."""
    declared = [tool for tool in tools if is_mcp(tool)]
    if len(declared) > 1:
        raise unsupported("tools", "takes one tool of type mcp at most, for the agent's own tools")
    for tool in declared:
        url = tool.get("server_url")
        if tool.get("connector_id") or (url and _host_of(str(url)) != own_host.lower()):
            raise unsupported("tools", _OTHER_SERVER)
        checked(_AgentsTools, tool)


def server_label_of(run: Run) -> str:
    tools = (run.protocol_data or {}).get("tools", ())
    return next((tool["server_label"] for tool in tools if is_mcp(tool)), _DEFAULT_LABEL)


def _host_of(url: str) -> str:
    try:
        return urlsplit(url).netloc.lower()
    except ValueError:
        return ""
