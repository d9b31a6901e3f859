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

_MARKS = {"+": "hub-good", "-": "hub-bad"}


def versions_page(
    page: admin.ModelAdmin, request: HttpRequest, agent: AgentInfo | None
) -> HttpResponse:
    if agent is None:
        raise Http404
    may_change = page.has_change_permission(request, agent)
    if not (may_change if request.method == "POST" else page.has_view_permission(request, agent)):
        raise PermissionDenied
    versions = {str(version.number): version for version in agent.versions.order_by("-number")}
    if wanted := versions.get(request.POST.get("restore", "")):
        restore_version(wanted, author=request.user.get_username())
        page.message_user(request, f"Version {wanted.number} is restored.")
        return redirect(request.path)
    new = versions.get(request.GET.get("new", ""), next(iter(versions.values()), None))
    old = versions.get(request.GET.get("old") or str(new.number - 1 if new else ""))
    context = {
        **page.admin_site.each_context(request),
        **{"opts": page.opts, "original": agent, "title": f"Versions of {agent}"},
        **{"versions": versions.values(), "old": old, "new": new, "may_change": may_change},
        "difference": [
            (_MARKS.get(line[0], ""), line)
            for line in list(difflib.unified_diff(_lines(old), _lines(new), n=1000, lineterm=""))[
                3:
            ]
        ],
    }
    return render(request, "admin/agents/versions.html", context)


def _lines(version: AgentVersion | None) -> list[str]:
    if version is None:
        return []
    configs: Any = version.configs if isinstance(version.configs, dict) else {}
    values = [("name", version.name), ("details", version.details), *sorted(configs.items())]
    return [
        f" {key}: {line}"
        for key, value in values
        for line in (
            value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        ).split("\n")
    ]
