"""An agent's versions: compare any two, and restore one."""

import difflib
import json
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from agents.editing import restore_version
from agents.models import AgentInfo, AgentVersion

_CSS_CLASSES = {"+": "hub-good", "-": "hub-bad"}


def versions_page(
    page: admin.ModelAdmin, request: HttpRequest, agent: AgentInfo | None
) -> HttpResponse:
    if agent is None:
        raise Http404
    may_change = page.has_change_permission(request, agent)
    is_allowed = (
        may_change if request.method == "POST" else page.has_view_permission(request, agent)
    )
    if not is_allowed:
        raise PermissionDenied
    versions = {str(version.number): version for version in agent.versions.order_by("-number")}
    if wanted := versions.get(request.POST.get("restore", "")):
        restore_version(wanted, author=request.user.get_username())
        page.message_user(request, f"Version {wanted.number} is restored.")
        return redirect(request.path)
    new = versions.get(request.GET.get("new", ""), next(iter(versions.values()), None))
    previous_number = str(new.number - 1) if new else ""
    old = versions.get(request.GET.get("old") or previous_number)
    diff = list(difflib.unified_diff(_lines(old), _lines(new), n=1000, lineterm=""))
    context = {
        **page.admin_site.each_context(request),
        "opts": page.opts,
        "original": agent,
        "title": f"Versions of {agent}",
        "versions": versions.values(),
        "old": old,
        "new": new,
        "may_change": may_change,
        # The first three lines of a diff are its header.
        "difference": [(_CSS_CLASSES.get(line[0], ""), line) for line in diff[3:]],
    }
    return render(request, "admin/agents/versions.html", context)


def _lines(version: AgentVersion | None) -> list[str]:
    if version is None:
        return []
    configs: Any = version.configs if isinstance(version.configs, dict) else {}
    values = [("name", version.name), ("details", version.details), *sorted(configs.items())]
    lines = []
    for key, value in values:
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        lines += [f" {key}: {line}" for line in text.split("\n")]
    return lines
