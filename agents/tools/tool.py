from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from hub.tenants.access import Caller


class ToolError(Exception):
    """A failure whose message is for the model, and so for the user, to read."""


@dataclass(frozen=True)
class Tool:
    description: str
    parameters: dict[str, Any]  # a JSON schema
    run: Callable[[dict[str, Any], Caller], Awaitable[str]]
