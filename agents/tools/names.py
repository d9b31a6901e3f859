"""A tool has one name in an agent's `configs`, and may have another that the model is told."""

import re
from collections.abc import Iterable, Mapping, Sequence

from agents.config import Approver


def names_for_model(names: Iterable[str]) -> dict[str, str]:
    """Map a name that every vendor accepts to the tool's name in `configs`."""
    found: dict[str, str] = {}
    for name in names:
        name_for_model = _fit_for_vendors(name)
        # Aliyun keeps the name "search" for itself.
        while name_for_model in found or name_for_model == "search":
            name_for_model += "_"
        found[name_for_model] = name
    return found


def approvers(tools: Sequence[str], tool_approval: Mapping[str, object]) -> dict[str, Approver]:
    """Say who must approve each tool that needs approval, by its name in `configs`.

    A fixture or SQL is not checked as a save is, and may use the name that the model is told. That
    guards every tool that it could mean, and the stricter of two entries wins.
    """
    found: dict[str, Approver] = {}
    for key, approver in tool_approval.items():
        for name in tools_meant_by(key, tools):
            user_may_approve = approver == "user" and found.get(name) != "staff"
            found[name] = "user" if user_may_approve else "staff"
    return found


def tools_meant_by(key: str, tools: Sequence[str]) -> list[str]:
    if key in tools:
        return [key]
    # The number of underscores at the end of the model's name for a tool depends on which other
    # tools there are.
    return [name for name in tools if _fit_for_vendors(name).rstrip("_") == key.rstrip("_")]


def _fit_for_vendors(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:56]
