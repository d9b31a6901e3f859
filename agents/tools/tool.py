"""What every kind of tool is given, and what it gives back."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from hub.tenants.access import Caller

UNKNOWN_EFFECT = (
    "The call may or may not have taken effect. Do not make it again: tell the user that its "
    "outcome is unknown."
)


class ToolError(Exception):
    """A failure whose message is for the model, and so for the user, to read."""


class OutcomeUnknown(ToolError):
    """The call was sent, and nothing came back that says how it ended."""


@dataclass(frozen=True)
class ToolOutput:
    text: str
    is_error: bool = False
    images: Sequence[str] = ()  # Each is a data: URL.
    # "not_run" is only for a tool that certainly never began. One that fails by itself "ran".
    effect: Literal["ran", "not_run", "unknown"] = "ran"


@dataclass
class Invocation:
    """One attempt at a call."""

    arguments: dict[str, Any]
    caller: Caller
    key: str  # It is the same for every attempt at the call.
    has_begun: bool = False

    def begin(self) -> None:
        """A tool calls this as soon as it could take effect. A failure before that is harmless."""
        self.has_begun = True


@dataclass(frozen=True)
class Tool:
    description: str
    parameters: dict[str, Any]  # a JSON schema
    run: Callable[[Invocation], Awaitable[ToolOutput]]
    repeatable: bool = False  # It is safe to run the tool again for the same call.
