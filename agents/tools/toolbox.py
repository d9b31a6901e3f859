"""The tools that one agent has, and running a call to one of them."""

import asyncio
import logging
from dataclasses import dataclass, field
from typing import Any

import msgspec
from django.conf import settings

from agents.config import AgentConfig, Approver
from agents.tools import servers
from agents.tools.functions import functions
from agents.tools.models import ToolServer
from agents.tools.names import approvers, names_for_model
from agents.tools.tool import (
    UNKNOWN_EFFECT,
    Invocation,
    OutcomeUnknown,
    Tool,
    ToolError,
    ToolOutput,
)
from hub.base import tracing
from hub.tenants.access import Caller

logger = logging.getLogger(__name__)
# This log records what ran, even for a turn that stores nothing.
_calls_logger = logging.getLogger("hub.requests.tools")

_decode_arguments = msgspec.json.Decoder(dict[str, Any]).decode


def available_tools(tenant_id: int) -> dict[str, Tool]:
    """Return the tenant's tools, by the names that an agent's `tools` uses."""
    tools = functions()
    for server in ToolServer.objects.filter(tenant=tenant_id).order_by("name"):
        tools |= servers.tools_of(server)
    return tools


@dataclass(frozen=True)
class Toolbox:
    # Both are keyed by the names that the model is told.
    tools: dict[str, Tool]
    approvals: dict[str, Approver] = field(default_factory=dict)

    @classmethod
    def of(cls, tenant_id: int, config: AgentConfig) -> "Toolbox":
        """A tool that has gone since the agent was given it is left out."""
        if not config.tools:
            return cls({})
        available = available_tools(tenant_id)
        names = names_for_model(name for name in config.tools if name in available)
        guarded = approvers(config.tools, config.tool_approval)
        return cls(
            {name_for_model: available[name] for name_for_model, name in names.items()},
            {
                name_for_model: guarded[name]
                for name_for_model, name in names.items()
                if name in guarded
            },
        )

    @property
    def definitions(self) -> list[dict[str, Any]]:
        return [
            {
                "type": "function",
                "function": {
                    "name": name,
                    "description": tool.description,
                    "parameters": tool.parameters,
                },
            }
            for name, tool in self.tools.items()
        ]

    def is_repeatable(self, name: str) -> bool:
        return name in self.tools and self.tools[name].repeatable

    def approval_of(self, name: str) -> Approver | None:
        return self.approvals.get(name)

    def problem_with(self, name: str, arguments: str) -> str | None:
        """Return why no tool can be begun for this call, if none can."""
        if name not in self.tools:
            return f"There is no tool named {name}."
        try:
            _decode_arguments(arguments)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            return f"The arguments are not a JSON object: {error}"
        return None

    async def run(self, name: str, arguments: str, caller: Caller, *, key: str) -> ToolOutput:
        """A failure is returned, for the model to deal with. Any approval must come before this."""
        if problem := self.problem_with(name, arguments):
            return _not_run(problem)
        tool = self.tools[name]
        invocation = Invocation(_decode_arguments(arguments), caller, key)
        _log_call(name, invocation)
        timeout = asyncio.timeout(settings.HUB_TOOL_TIMEOUT)
        try:
            with tracing.span(f"execute_tool {name}"):
                async with timeout:
                    return await tool.run(invocation)
        except BaseException as error:  # For one, SystemExit would end the server's event loop.
            if (task := asyncio.current_task()) and task.cancelling():
                raise  # The turn is being stopped. Any other CancelledError is the tool's own.
            if timeout.expired():  # A TimeoutError alone could be the tool's own.
                return _timed_out(tool, invocation)
            return _failed(name, tool, invocation, error)


def _timed_out(tool: Tool, invocation: Invocation) -> ToolOutput:
    seconds = settings.HUB_TOOL_TIMEOUT
    if invocation.has_begun:
        return _unknown(tool, f"The tool took over {seconds} s.")
    return _not_run(f"The tool was not run: it took over {seconds} s to start.")


def _failed(name: str, tool: Tool, invocation: Invocation, error: BaseException) -> ToolOutput:
    if isinstance(error, OutcomeUnknown):
        return _unknown(tool, str(error))
    if isinstance(error, ToolError):
        text = str(error)
    else:  # Its message may hold anything, a secret included.
        logger.error("The tool %s failed", name, exc_info=error)
        text = "The tool failed, or cannot be reached."
    return ToolOutput(text, is_error=True) if invocation.has_begun else _not_run(text)


def _not_run(text: str) -> ToolOutput:
    return ToolOutput(text, is_error=True, effect="not_run")


def _unknown(tool: Tool, text: str) -> ToolOutput:
    if not tool.repeatable:
        text += f" {UNKNOWN_EFFECT}"
    return ToolOutput(text, is_error=True, effect="unknown")


def _log_call(name: str, invocation: Invocation) -> None:
    """Arguments and results are left out, as they may hold what a user wrote."""
    caller = invocation.caller
    key = invocation.key
    fields = {"tool": name, "key": key, "tenant_id": caller.tenant_id, "user_id": caller.user_id}
    _calls_logger.info(
        "Calling the tool %s for user %s, with key %s",
        name,
        caller.user_id,
        key,
        extra={"fields": fields},
    )
