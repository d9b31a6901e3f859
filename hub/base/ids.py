"""Ids: the ones that the hub makes, and the rule for the ones that clients choose."""

import os
import secrets
import time

from django.conf import settings
from django.core.exceptions import ValidationError

ID_LENGTH = 127


def new_id() -> str:
    """Return 32 hex digits that sort by time, so that an index on them grows at its end."""
    return f"{time.time_ns() // 1_000_000:012x}{os.urandom(10).hex()}"


def new_revision() -> int:
    # It is random, because after a backup is restored a counter would give old numbers again.
    return secrets.randbits(53)


def id_problem(text: str) -> str | None:
    if len(text) > settings.HUB_MAX_ID_CHARS:
        return f"is longer than {settings.HUB_MAX_ID_CHARS} characters (HUB_MAX_ID_CHARS)"
    # MySQL ignores trailing spaces when it compares, so "a " would reach the rows of "a".
    if text != text.strip():
        return "must not begin or end with white space"
    if not text.isprintable():
        return "must not hold control characters"
    return None


def checked_id(text: str) -> str:
    if problem := id_problem(text):
        raise ValueError(problem)
    return text


def validate_id(text: str) -> None:
    if problem := id_problem(text):
        raise ValidationError(f"This {problem}.")
