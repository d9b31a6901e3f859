"""A tool has one name in an agent's `configs`, and may have another that the model is told."""

import re
from collections.abc import Iterable, Mapping, Sequence

from agents.config import Approver


def names_for_model(names: Iterable[str]) -> dict[str, str]:
    """From a name that every vendor takes, to the name in `configs`."""
    found: dict[str, str] = {}
    for name in names:
        told = _fit_for_vendors(name)
        while told in found or told == "search":  # Aliyun keeps that name for itself.
            told += "_"
        found[told] = name
    return found


def approvers(tools: Sequence[str], tool_approval: Mapping[str, object]) -> dict[str, Approver]:
    """Who must approve each of the tools that need approval, by its name in `configs`.

    A fixture or SQL is not checked as a save is, and may use the name that the model is told. That
    guards every tool that it could mean, and the stricter of two entries wins.
    """
    found: dict[str, Approver] = {}
    for key, approver in tool_approval.items():
        for name in tools_meant_by(key, tools):
            is_users = approver == "user" and found.get(name) != "staff"
            found[name] = "user" if is_users else "staff"
    return found


def tools_meant_by(key: str, tools: Sequence[str]) -> list[str]:
    if key in tools:
        return [key]
    # How many underscores end a told name depends on which other tools there are at the time.
    return [name for name in tools if _fit_for_vendors(name).rstrip("_") == key.rstrip("_")]


def _fit_for_vendors(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:56]
