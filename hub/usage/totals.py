"""Sums over the ledger. A day is summed once, after it has ended, and read from there."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from django.db.models import Count, DateField, F, Func, Max, Min, Q, QuerySet, Sum
from django.utils import timezone

from hub.base import background, prepared
from hub.base.database import atomically
from hub.base.models import Installation
from hub.tenants.models import Tenant
from hub.usage.models import DailyUsage, UsageEntry

_AMOUNTS = ("input_tokens", "cached_tokens", "output_tokens", "reasoning_tokens", "cost")
SUMS = ("calls", "estimated_calls", *_AMOUNTS)

_ALIKE = ("user_id", "agent_id", "purpose", "vendor", "model", "currency")
_DAY = timedelta(1)
_MARGIN = timedelta(hours=1)  # for a save that had to wait, or a host whose clock is behind


def totals(tenant_id: int, first: date, last: date, by: Sequence[str]) -> list[tuple[Any, ...]]:
    """The values of `by` and then the SUMS, in order. A cost is None if no price was known."""
    unsummed = _first_unsummed(tenant_id)
    days = DailyUsage.objects.filter(tenant=tenant_id, day__range=(first, last), day__lt=unsummed)
    found: dict[tuple[Any, ...], Sequence[Any]] = {}
    for row in [
        *days.values_list(*by).annotate(*(Sum(name) for name in SUMS)),
        *_from_ledger(tenant_id, max(first, unsummed), last, by),
    ]:
        key, sums = row[: len(by)], row[len(by) :]
        found[key] = [*map(_add, found[key], sums)] if key in found else sums
    in_order = sorted(found, key=lambda key: [(part is not None, part) for part in key])
    return [(*key, *found[key]) for key in in_order]


@background.app.task
def sum_ended_days() -> None:
    for tenant_id in Tenant.objects.values_list("pk", flat=True):
        for day in _ended_days(tenant_id):
            rows = [
                DailyUsage(
                    tenant_id=tenant_id, day=day, **dict(zip((*_ALIKE, *SUMS), row, strict=True))
                )
                for row in _from_ledger(tenant_id, day, day, _ALIKE)
            ]
            atomically(_keep, tenant_id, day, rows)


def midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


def _keep(tenant_id: int, day: date, rows: list[DailyUsage]) -> None:
    Installation.objects.select_for_update().first()  # so that two sweeps do not both add the day
    if day >= _first_unsummed(tenant_id):
        prepared.insert_many(rows)


def _ended_days(tenant_id: int) -> Iterator[date]:
    """The next that has entries and no sums, for as long as there is one."""
    until = midnight((timezone.now() - _MARGIN).date())
    ended = UsageEntry.objects.filter(tenant=tenant_id, created__lt=until)
    while first := ended.filter(created__gte=midnight(_first_unsummed(tenant_id))).aggregate(
        at=Min("created")
    )["at"]:
        yield first.date()


def _first_unsummed(tenant_id: int) -> date:
    last: date | None = DailyUsage.objects.filter(tenant=tenant_id).aggregate(day=Max("day"))["day"]
    return last + _DAY if last else date(2000, 1, 1)


def _from_ledger(tenant_id: int, first: date, last: date, by: Sequence[str]) -> QuerySet[Any, Any]:
    entries = UsageEntry.objects.filter(
        tenant=tenant_id, created__gte=midnight(first), created__lt=midnight(last + _DAY)
    )
    # On SQLite, Django's TruncDate would call Python for each row.
    with_day = entries.annotate(day=Func(F("created"), function="DATE", output_field=DateField()))
    return with_day.values_list(*by).annotate(
        calls=Count("pk"),
        estimates=Count("pk", filter=Q(estimated=True)),
        **{f"all_{name}": Sum(name) for name in _AMOUNTS},
    )


def _add(one: int | None, other: int | None) -> int | None:
    return other if one is None else one + (other or 0)
