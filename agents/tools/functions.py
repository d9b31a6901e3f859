"""A team's own Python functions, named by HUB_TOOLS."""

import inspect
from functools import cache, partial
from typing import Any, get_type_hints

from django.conf import settings
from pydantic import ValidationError, create_model
from pydantic_core import to_json

from agents.tools.threads import ToolThreads
from agents.tools.tool import Invocation, Tool, ToolError, ToolOutput
from hub.base.errors import problems
from hub.base.plugins import load_named

_threads = ToolThreads()


def functions() -> dict[str, Tool]:
    return {path.rpartition(".")[2]: _as_tool(path) for path in settings.HUB_TOOLS}


@cache
def _as_tool(path: str) -> Tool:
    """Make a tool of a function. The model is told its docstring and its annotations."""
    function = load_named("HUB_TOOLS", path)
    parameters = inspect.signature(function).parameters
    hints = get_type_hints(function, include_extras=True)
    fields: dict[str, Any] = {
        name: (
            hints.get(name, str),
            ... if parameter.default is parameter.empty else parameter.default,
        )
        for name, parameter in parameters.items()
        if name not in ("caller", "call")  # The hub fills these, so the model cannot.
    }
    arguments_model = create_model(function.__name__, **fields)

    async def run(invocation: Invocation) -> ToolOutput:
        caller = invocation.caller
        try:
            arguments = dict(arguments_model.model_validate(invocation.arguments))
        except ValidationError as error:
            raise ToolError("; ".join(map(": ".join, problems(error)))) from None
        if "caller" in parameters:
            arguments["caller"] = caller
        if "call" in parameters:
            arguments["call"] = invocation.key
        if inspect.iscoroutinefunction(function):
            invocation.begin()
            result = await function(**arguments)
        else:
            # Anonymous callers share a user, and are told apart by their addresses.
            user = caller.user_id if caller.user_name else (caller.user_id, caller.stranger)
            work = partial(function, **arguments)
            result = await _threads.run(user, work, on_start=invocation.begin)
        text = result if isinstance(result, str) else to_json(result, fallback=str).decode()
        return ToolOutput(text)

    return Tool(
        inspect.getdoc(function) or "",
        arguments_model.model_json_schema(),
        run,
        repeatable=getattr(function, "repeatable", False) is True,
    )
