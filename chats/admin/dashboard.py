"""Admin's home page: the calls that wait for approval, and charts of the last days."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import date, datetime, timedelta
from operator import itemgetter
from typing import Any, NamedTuple

from django.http import HttpRequest
from django.utils import timezone

from agents.models import AgentInfo
from chats.admin import call_lists
from chats.admin.approvals import may_see_calls
from chats.reports.statistics import figures_since
from hub.tenants.models import DEFAULT_TENANT_ID, Tenant
from hub.usage.totals import midnight

DAYS = 14
_COLOURS = ["#7c3aed", "#0ea5e9", "#f59e0b", "#10b981", "#ec4899", "#64748b"]

SumsByDay = defaultdict[date, Counter[str]]


class _Chart(NamedTuple):
    title: str
    kind: str
    value_of: Callable[[Counter[str]], int | None]


def _mean_first_token(sums: Counter[str]) -> int | None:
    return round(sums["first_token_ms"] / sums["first_tokens"]) if sums["first_tokens"] else None


_CHARTS = [
    _Chart("Turns", "bar", itemgetter("turns")),
    _Chart("Errors", "bar", itemgetter("errors")),
    _Chart("Mean time to the first token, ms", "line", _mean_first_token),
    _Chart("Tokens", "bar", itemgetter("tokens")),
    _Chart("Thumbs up", "bar", itemgetter("up")),
    _Chart("Thumbs down", "bar", itemgetter("down")),
]


def add_figures(request: HttpRequest, context: dict[str, Any]) -> dict[str, Any]:
    if may_see_calls(request):
        count = call_lists.count_waiting()
        context["approvals"] = {"count": count, "is_capped": count == call_lists.MAX_COUNT}
    if request.user.has_perm("chats.view_chatinfo"):
        context |= _charts_and_totals()
    return context


def _charts_and_totals() -> dict[str, Any]:
    start = midnight(timezone.now().date()) - timedelta(DAYS - 1)
    days = [start.date() + timedelta(n) for n in range(DAYS)]
    daily = _sums_by_agent(start)
    totals = {label: sum(by_day.values(), Counter[str]()) for label, by_day in daily.items()}
    busiest_first = sorted(totals, key=lambda label: totals[label]["turns"], reverse=True)
    series = _one_series_for_each_colour(daily, busiest_first)
    return {
        "days": DAYS,
        "charts": [_for_template(chart, days, series) for chart in _CHARTS],
        "agents": [
            (label, [chart.value_of(totals[label]) for chart in _CHARTS]) for label in busiest_first
        ],
    }


def _sums_by_agent(start: datetime) -> dict[str, SumsByDay]:
    """The keys are the agents' labels."""
    agents = AgentInfo.objects.defer("configs").order_by("id")
    agent_names = {(agent.tenant_id, agent.agent_id): agent.name for agent in agents}
    tenant_names = dict(Tenant.objects.values_list("pk", "name"))
    daily: dict[str, SumsByDay] = defaultdict(lambda: defaultdict(Counter))
    for (day, tenant_id, agent_id), sums in figures_since(start).items():
        label = agent_id or "(written by a program)"
        name = agent_names.get((tenant_id, agent_id), agent_id)
        if name != agent_id:
            label = f"{name} [{agent_id}]"
        if tenant_id != DEFAULT_TENANT_ID:
            label += f" ({tenant_names.get(tenant_id)})"
        daily[label][day].update(sums)
    return daily


def _one_series_for_each_colour(
    daily: dict[str, SumsByDay], busiest_first: list[str]
) -> dict[str, SumsByDay]:
    """The busiest agents get a colour each, and the rest share the last one."""
    own_colours = len(_COLOURS) - 1
    series = {label: daily[label] for label in busiest_first[:own_colours]}
    for label in busiest_first[own_colours:]:
        others = series.setdefault("all others", defaultdict(Counter))
        for day, sums in daily[label].items():
            others[day].update(sums)
    return series


def _for_template(chart: _Chart, days: list[date], series: dict[str, SumsByDay]) -> dict[str, str]:
    """Its data and options are JSON for Chart.js."""
    datasets = [
        {
            "label": label,
            "data": [chart.value_of(sums[day]) for day in days],
            "backgroundColor": colour,
            "borderColor": colour,
        }
        for (label, sums), colour in zip(series.items(), _COLOURS, strict=False)
    ]
    axis = {"stacked": chart.kind == "bar", "grid": {}}
    options = {
        "animation": False,
        "maintainAspectRatio": False,
        "plugins": {"legend": {"position": "bottom", "labels": {"boxWidth": 10}}},
        "scales": {"x": axis, "y": axis | {"beginAtZero": True, "ticks": {"precision": 0}}},
    }
    data = {"labels": [f"{day:%b} {day.day}" for day in days], "datasets": datasets}
    return {
        "title": chart.title,
        "kind": chart.kind,
        "data": json.dumps(data),
        "options": json.dumps(options),
    }
