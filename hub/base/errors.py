"""Why a request is refused. Each protocol puts these into its own shape."""

from typing import Any

from pydantic import ValidationError


class Refusal(Exception):
    """`code` is stable, for programs. `message` names the cause, for people."""

    def __init__(self, status: int, code: str, message: str, **details: Any) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.message = message
        self.details = details

    def as_dict(self) -> dict[str, Any]:
        return {"code": self.code, "message": self.message, **self.details}


def not_found(thing: str) -> Refusal:
    """The one answer for a row that is missing, deleted or somebody else's."""
    return Refusal(404, f"{thing}_not_found", f"There is no such {thing.replace('_', ' ')}.")


def invalid(field: str, reason: str) -> Refusal:
    return Refusal(400, "invalid_request", f"{field}: {reason}", field=field)


def problems(error: ValidationError) -> list[tuple[str, str]]:
    """Each bad field's dotted name, and what is wrong with it."""
    return [
        (".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, "))
        for problem in error.errors(include_input=False, include_url=False)
    ]
