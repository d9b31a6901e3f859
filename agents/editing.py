"""Every change to an agent, from admin or the API, is checked here and kept as a version."""

import difflib
from typing import Any

from django.core.exceptions import ValidationError
from django.db import IntegrityError
from django.utils import timezone

from agents.config import config_problems, meant_key
from agents.knowledge.models import KnowledgeBase
from agents.llm.targets import vendor_names
from agents.models import AgentInfo, AgentVersion, Skill
from agents.tools.names import tools_meant_by
from agents.tools.toolbox import available_tools
from hub.base.database import atomically
from hub.base.errors import Refusal, not_found
from hub.base.models import Status
from hub.tenants.access import user_named

# `public` is left out: restoring an old version must not open an agent that was closed since.
VERSIONED = ("name", "details", "configs")


def problems_with(agent: AgentInfo) -> list[tuple[str, str]]:
    """Return each bad field, or key of `configs`, together with what is wrong with it."""
    found = []
    try:
        agent.clean_fields(exclude=["tenant", "user", "configs"])
    except ValidationError as error:
        found = [(field, reasons[0]) for field, reasons in error.message_dict.items()]
    in_configs = (
        _misspelt_keys(agent)
        or config_problems(agent.configs)
        or _unknown_names(agent)
        or _approvals_without_tool(agent)
    )
    return found + [(f"configs.{key}".rstrip("."), reason) for key, reason in in_configs]


def id_is_taken(agent: AgentInfo) -> bool:
    with_same_id = AgentInfo.objects.filter(
        tenant=agent.tenant_id, agent_id=agent.agent_id, alive=1
    )
    return with_same_id.exclude(pk=agent.pk).exists()


def save_agent(agent: AgentInfo, *, author: str) -> None:
    def save() -> None:
        if agent.pk is None:
            agent.user = user_named(agent.tenant_id)
            agent.save()
        elif stored := AgentInfo.objects.select_for_update().filter(pk=agent.pk, alive=1).first():
            # If the row was changed without this function, keep that change as a version too.
            _keep_version(stored, author="fixture or SQL")
        else:
            raise not_found("agent")
        agent.version = _keep_version(agent, author=author)
        agent.updated = timezone.now()
        agent.save(update_fields=[*VERSIONED, "public", "version", "updated"])

    try:
        atomically(save)
    except IntegrityError:
        raise Refusal(409, "agent_id_taken", "This tenant has an agent with this id.") from None


def restore_version(version: AgentVersion, *, author: str) -> None:
    """Save the old content as a new version, so that the restore can be undone too."""
    for name, value in _content(version).items():
        setattr(version.agent, name, value)
    save_agent(version.agent, author=f"{author}, restoring version {version.number}")


def delete_agent(agent: AgentInfo) -> None:
    AgentInfo.objects.filter(pk=agent.pk).update(status=Status.DELETED, updated=timezone.now())


def _keep_version(agent: AgentInfo, *, author: str) -> int:
    last = agent.versions.order_by("number").last()
    if last and _content(last) == _content(agent):
        return last.number
    number = last.number + 1 if last else 1
    return agent.versions.create(number=number, author=author[:255], **_content(agent)).number


def _content(row: AgentInfo | AgentVersion) -> dict[str, Any]:
    return {name: getattr(row, name) for name in VERSIONED}


def choices_for(tenant_id: int) -> dict[str, dict[str, str]]:
    """For each key of `configs` that names things, return the allowed names and their labels."""
    return {
        "skills": {
            name: name
            for name in Skill.objects.filter(tenant=tenant_id).values_list("name", flat=True)
        },
        "knowledge_bases": dict(
            KnowledgeBase.objects.filter(tenant=tenant_id).values_list("pk", "name")
        ),
        "tools": {name: name for name in available_tools(tenant_id)},
    }


def _misspelt_keys(agent: AgentInfo) -> list[tuple[str, str]]:
    """Check only the new keys, because a team's own pipeline step may read a stored one."""
    if not isinstance(agent.configs, dict):
        return []
    stored = AgentInfo.objects.filter(pk=agent.pk).values_list("configs", flat=True).first()
    new = [key for key in agent.configs if not (isinstance(stored, dict) and key in stored)]
    found = [(key, f"Did you mean {meant}?") for key in new if (meant := meant_key(key))]
    if "public" in new:
        found.append(("public", "This is a field of the agent, not a key of its configs."))
    return found


def _approvals_without_tool(agent: AgentInfo) -> list[tuple[str, str]]:
    """Find approvals that name no tool, since a misspelt name would leave a tool unguarded.

    The entry of a tool that is being removed is refused too. If it were dropped unasked, the tool
    would have no guard when it was put back.
    """
    tools = agent.setting("tools") or []
    found = []
    for key in agent.setting("tool_approval") or ():
        if key in tools:
            continue
        meant = tools_meant_by(key, tools) or difflib.get_close_matches(key, tools, n=1, cutoff=0.8)
        reason = f"{key} is not among this agent's tools. Add it there, or remove its approval."
        found.append(("tool_approval", f"{reason} Did you mean {meant[0]}?" if meant else reason))
    return found


def _unknown_names(agent: AgentInfo) -> list[tuple[str, str]]:
    known = vendor_names()
    named = [("vendor", agent.setting("vendor"))]
    named += [("fallbacks", choice["vendor"]) for choice in agent.setting("fallbacks") or ()]
    unknown_vendors = [
        (key, f"There is no vendor {name}. Use one of {', '.join(known)}, or add a credential.")
        for key, name in named
        if name not in known
    ]
    unknown_capabilities = [
        (key, f"This tenant has none named {name}.")
        for key, choices in choices_for(agent.tenant_id).items()
        for name in agent.setting(key) or ()
        if name not in choices
    ]
    return unknown_vendors + unknown_capabilities
