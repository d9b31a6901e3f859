"""Why a request is refused. Each protocol puts these into its own format."""

import logging
import math
import time
from typing import Any

from pydantic import ValidationError

logger = logging.getLogger(__name__)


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
    """Return the same error for a row that is missing, deleted or somebody else's."""
    return Refusal(404, f"{thing}_not_found", f"There is no such {thing.replace('_', ' ')}.")


def invalid(field: str, reason: str) -> Refusal:
    return Refusal(400, "invalid_request", f"{field}: {reason}", field=field)


def limit_reached(name: str, seconds: float) -> Refusal:
    wait = math.ceil(seconds)
    resets_at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(round(time.time() + seconds)))
    message = f"A limit is reached: {name}. Try again at {resets_at}."
    return Refusal(429, "limit_reached", message, limit=name, resets_at=resets_at, retry_after=wait)


def cannot_store(error: Exception) -> Refusal:
    """Return the error for a full disk or the like.

    The cause may name a path, so only the log gets it.
    """
    logger.error("Nothing can be stored: %s", error)
    why = getattr(error, "strerror", None) or "its storage is full or has failed"
    return Refusal(507, "storage_unavailable", f"The hub cannot store this: {why}.")


def problems(error: ValidationError) -> list[tuple[str, str]]:
    """Return each bad field's dotted name, and what is wrong with it."""
    return [
        (".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, "))
        for problem in error.errors(include_input=False, include_url=False)
    ]
