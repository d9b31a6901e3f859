"""The charts on admin's home page."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import date, timedelta
from typing import Any

from django.http import HttpRequest
from django.utils import timezone

from agents.models import AgentInfo
from chats.reports.statistics import figures_since
from hub.tenants.models import DEFAULT_TENANT_ID, Tenant
from hub.usage.totals import midnight

DAYS = 14
_COLOURS = ["#7c3aed", "#0ea5e9", "#f59e0b", "#10b981", "#ec4899", "#64748b"]


def _mean_first_token(sums: Counter[str]) -> int | None:
    return round(sums["first_token_ms"] / sums["first_tokens"]) if sums["first_tokens"] else None


_CHARTS: list[tuple[str, str, Callable[[Counter[str]], int | None]]] = [
    ("Turns", "bar", lambda sums: sums["turns"]),
    ("Errors", "bar", lambda sums: sums["errors"]),
    ("Mean time to the first token, ms", "line", _mean_first_token),
    ("Tokens", "bar", lambda sums: sums["tokens"]),
    ("Thumbs up", "bar", lambda sums: sums["up"]),
    ("Thumbs down", "bar", lambda sums: sums["down"]),
]


def add_figures(request: HttpRequest, context: dict[str, Any]) -> dict[str, Any]:
    if not request.user.has_perm("chats.view_chatinfo"):
        return context
    start = midnight(timezone.now().date()) - timedelta(DAYS - 1)
    days = [start.date() + timedelta(n) for n in range(DAYS)]
    names = {
        (a.tenant_id, a.agent_id): a.name for a in AgentInfo.objects.defer("configs").order_by("id")
    }
    tenants = dict(Tenant.objects.values_list("pk", "name"))
    daily: defaultdict[str, defaultdict[date, Counter[str]]] = defaultdict(
        lambda: defaultdict(Counter)
    )
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (day, tenant, agent), sums in figures_since(start).items():
        label = agent or "(written by a program)"
        if (name := names.get((tenant, agent), agent)) != agent:
            label = f"{name} [{agent}]"
        label += f" ({tenants.get(tenant)})" * (tenant != DEFAULT_TENANT_ID)
        daily[label][day].update(sums)
        totals[label].update(sums)
    agents = sorted(totals, key=lambda label: -totals[label]["turns"])
    series = {label: daily[label] for label in agents[: len(_COLOURS) - 1]}
    for label in agents[len(_COLOURS) - 1 :]:
        for day, sums in daily[label].items():
            series.setdefault("all others", defaultdict(Counter))[day].update(sums)
    return context | {
        "days": DAYS,
        "charts": [_chart(*chart, days, series) for chart in _CHARTS],
        "agents": [(label, [value(totals[label]) for *_, value in _CHARTS]) for label in agents],
    }


def _chart(
    title: str, kind: str, value: Any, days: list[date], series: dict[str, Any]
) -> dict[str, str]:
    datasets = [
        {
            "label": label,
            "data": [value(sums[day]) for day in days],
            "backgroundColor": colour,
            "borderColor": colour,
        }
        for (label, sums), colour in zip(series.items(), _COLOURS, strict=False)
    ]
    axis = {"stacked": kind == "bar", "grid": {}}
    options = {
        "animation": False,
        "maintainAspectRatio": False,
        "plugins": {"legend": {"position": "bottom", "labels": {"boxWidth": 10}}},
        "scales": {"x": axis, "y": axis | {"beginAtZero": True, "ticks": {"precision": 0}}},
    }
    data = {"labels": [f"{day:%b} {day.day}" for day in days], "datasets": datasets}
    return {"title": title, "kind": kind, "data": json.dumps(data), "options": json.dumps(options)}
