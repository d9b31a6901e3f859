"""Turns, errors, speed, tokens and feedback, by day and agent.

An hour is summed once, after it has ended, so the cost of looking does not grow with the traffic.
"""

from collections import Counter, defaultdict
from datetime import date, datetime, timedelta
from typing import Any

from django.db.models import BigIntegerField, Count, F, Max, Min, Q, Sum
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, Coalesce, TruncDate, TruncHour
from django.utils import timezone

from chats.models import ChatHisInfo, ChatInfo, HourlyFigures, Run, State
from hub.base import background

_HOUR = timedelta(hours=1)
_SUMS = ("turns", "errors", "first_token_ms", "first_tokens", "tokens")

Figures = dict[tuple[date, int, str], Counter[str]]  # by day, tenant and agent


@background.app.task(name="sum_ended_hours")
def sum_ended_hours() -> None:
    # The margin is for a save that began within the hour and had to wait.
    ended = (timezone.now() - timedelta(minutes=5)).replace(minute=0, second=0, microsecond=0)
    unsummed = Run.objects.filter(ended__lt=ended)
    while first := unsummed.filter(ended__gte=_summed_until()).aggregate(at=Min("ended"))["at"]:
        hour = first.replace(minute=0, second=0, microsecond=0)
        rows = _by_hour(ended__gte=hour, ended__lt=hour + _HOUR)
        HourlyFigures.objects.bulk_create(
            [HourlyFigures(**row) for row in rows], ignore_conflicts=True
        )


def figures_since(start: datetime) -> Figures:
    figures: Figures = defaultdict(Counter)
    until = _summed_until()
    summed = HourlyFigures.objects.filter(hour__gte=start, hour__lt=until)
    for row in [*summed.values(), *_by_hour(ended__gte=max(start, until))]:
        key = row["hour"].date(), row["tenant_id"], row["agent_id"]
        figures[key].update({name: row[name] for name in _SUMS})
    for model in (ChatInfo, ChatHisInfo):
        rated = model.objects.filter(rated_at__gte=start).annotate(day=TruncDate("rated_at"))
        counts = rated.values_list("day", "tenant", "run__agent_id", "rating").annotate(Count("pk"))
        for day, tenant, agent, rating, count in counts:
            figures[day, tenant, agent or ""][rating] += count
    return figures


def _summed_until() -> datetime:
    last: datetime | None = HourlyFigures.objects.aggregate(hour=Max("hour"))["hour"]
    return last + _HOUR if last else datetime.fromtimestamp(0, timezone.get_current_timezone())


def _tokens(kind: str) -> Any:
    """Return an expression for the tokens of this kind in all of a run's ledger entries."""
    earlier = Cast(KT(f"earlier_usage__{kind}"), BigIntegerField())
    return F(f"usage__{kind}") + Coalesce(earlier, 0, output_field=BigIntegerField())


def _by_hour(**period: datetime) -> list[dict[str, Any]]:
    runs = Run.objects.filter(**period).annotate(hour=TruncHour("ended"))
    sums = runs.values("hour", "tenant_id", "agent_id").annotate(
        turns=Count("pk"),
        errors=Count("pk", filter=Q(state__in=[State.FAILED, State.INTERRUPTED])),
        first_tokens=Count("first_token_ms"),
        tokens=Sum(_tokens("input_tokens") + _tokens("output_tokens"), default=0),
        first_token_ms=Sum("first_token_ms", default=0),
    )
    return [dict(row) for row in sums]
