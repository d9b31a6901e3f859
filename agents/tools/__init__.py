"""Tools that the hub runs for an agent: Python functions, and those of MCP servers."""

from collections.abc import Callable
from typing import Any, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])


def repeatable(function: _Function) -> _Function:
    """Mark a tool as safe to run again for the same call, as after a crash."""
    function.repeatable = True  # type: ignore[attr-defined]
    return function
