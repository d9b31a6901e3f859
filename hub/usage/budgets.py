"""Budgets of tokens and cost. They are kept in the database, so they hold with Redis down."""

from collections.abc import Iterable
from datetime import date, timedelta

from django.db.models import F, Q, Sum
from django.utils import timezone

from hub.base import prepared
from hub.base.errors import limit_reached
from hub.base.prepared import Prepared, arg
from hub.tenants.access import Caller
from hub.usage import money
from hub.usage.models import Limit, UsageEntry
from hub.usage.totals import midnight

_applying = Prepared(
    Limit.objects.filter(
        Q(key=None) | Q(key=arg("key")), Q(user=None) | Q(user=arg("user")), tenant=arg("tenant")
    ).order_by("id")  # Limits are locked in this order.
)
_locked = Prepared(Limit.objects.select_for_update().filter(pk=arg("pk")))


def limits_on(caller: Caller) -> list[Limit]:
    if not caller.may_have_limits:
        return []
    return _applying.all(tenant=caller.tenant_id, key=caller.key_id or 0, user=caller.user_id)


def currencies_by_owner(limits: Iterable[Limit]) -> dict[str, set[str]]:
    """Return the currencies of the cost budgets of the caller's tenant, key and user."""
    found: dict[str, set[str]] = {}
    for limit in limits:
        if limit.is_cost:
            found.setdefault(limit.owner, set()).add(limit.currency)
    return found


def lock(limit: Limit) -> Limit | None:
    return _locked.first(pk=limit.pk)


def scope_of(limit: Limit) -> dict[str, int]:
    """Return a filter for the ledger entries, or the runs, that this limit covers."""
    ids = {"tenant_id": limit.tenant_id, "key_id": limit.key_id, "user_id": limit.user_id}
    return {name: value for name, value in ids.items() if value}


def what_is_left(locked: Limit) -> int:
    """Return what is left of the budget, in tokens or in the units of `money`."""
    start, _ = period_of(locked)
    if locked.period != start:
        entries = UsageEntry.objects.filter(**scope_of(locked), created__gte=midnight(start))
        if locked.is_cost:
            total = entries.filter(currency=locked.currency).aggregate(used=Sum("cost"))
        else:
            total = entries.aggregate(used=Sum(F("input_tokens") + F("output_tokens")))
        prepared.update(locked, period=start, used=int(total["used"] or 0))
    budget = money.to_units(locked.amount) if locked.is_cost else int(locked.amount)
    return budget - locked.used


def refuse_if_spent(caller: Caller, currency: str) -> None:
    """Check the budgets for a call that is not a turn, and so reserves nothing."""
    for limit in limits_on(caller):
        applies = limit.is_budget and limit.currency in ("", currency)
        if applies and (locked := lock(limit)) and what_is_left(locked) <= 0:
            raise limit_reached(str(limit), period_of(limit)[1])


def spend(limits: list[Limit], entry: UsageEntry) -> None:
    """Add the entry to the budgets. Call this in the transaction that writes the entry."""
    for limit in limits:
        if limit.is_budget and limit.currency in ("", entry.currency):
            amount = entry.cost if limit.is_cost else entry.input_tokens + entry.output_tokens
            prepared.increase(limit, "used", amount or 0)


def period_of(limit: Limit) -> tuple[date, float]:
    """Return the first day of the limit's period, and the seconds until the next period."""
    now = timezone.now()
    if limit.kind.startswith("daily"):
        start = now.date()
        following = start + timedelta(1)
    else:
        start = now.date().replace(day=1)
        following = (start + timedelta(32)).replace(day=1)
    return start, (midnight(following) - now).total_seconds()
