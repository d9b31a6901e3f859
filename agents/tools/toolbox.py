"""The tools that one agent has, and running a call to one of them."""

import asyncio
import logging
import re
from dataclasses import dataclass
from typing import Any

import msgspec
from django.conf import settings

from agents.tools import servers
from agents.tools.functions import functions
from agents.tools.models import ToolServer
from agents.tools.tool import Tool, ToolError
from hub.base import tracing
from hub.tenants.access import Caller

logger = logging.getLogger(__name__)
# The record of what ran, which is kept also for a turn that stores nothing.
_calls_logger = logging.getLogger("hub.requests.tools")


def available_tools(tenant_id: int) -> dict[str, Tool]:
    """By the names that an agent's `tools` uses."""
    tools = functions()
    for server in ToolServer.objects.filter(tenant=tenant_id).order_by("name"):
        tools |= servers.tools_of(server)
    return tools


@dataclass(frozen=True)
class Toolbox:
    tools: dict[str, Tool]  # by the names that the model is told

    @classmethod
    def of(cls, tenant_id: int, names: list[str]) -> "Toolbox":
        """A tool that has gone since the agent was given it is left out."""
        available, tools = available_tools(tenant_id) if names else {}, {}
        for name in filter(available.__contains__, names):
            told = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:56]
            while told in tools or told == "search":  # Aliyun keeps that name for itself
                told += "_"
            tools[told] = available[name]
        return cls(tools)

    @property
    def definitions(self) -> list[dict[str, Any]]:
        return [
            {
                "type": "function",
                "function": {
                    "name": name,
                    "description": t.description,
                    "parameters": t.parameters,
                },
            }
            for name, t in self.tools.items()
        ]

    async def run(self, name: str, arguments: str, caller: Caller) -> tuple[str, bool]:
        """The result, and whether it is an error. A failure is the model's to deal with."""
        if name not in self.tools:
            return f"There is no tool named {name}.", True
        try:
            with tracing.span(f"execute_tool {name}"):
                async with asyncio.timeout(settings.HUB_TOOL_TIMEOUT):
                    given = msgspec.json.decode(arguments, type=dict[str, Any])
                    _log_call(name, caller)
                    return await self.tools[name].run(given, caller), False
        except msgspec.DecodeError as error:
            return f"The arguments are not a JSON object: {error}", True
        except ToolError as error:
            return str(error), True
        except TimeoutError:
            return f"The tool took over {settings.HUB_TOOL_TIMEOUT} s.", True
        except Exception:  # its message may hold anything, a secret included
            logger.exception("The tool %s failed", name)
            return "The tool failed, or cannot be reached.", True


def _log_call(name: str, caller: Caller) -> None:
    """Arguments and results are left out, as they may hold what a user wrote."""
    fields = {"tool": name, "tenant_id": caller.tenant_id, "user_id": caller.user_id}
    _calls_logger.info(
        "Calling the tool %s for user %s", name, caller.user_id, extra={"fields": fields}
    )
