"""Hold a turn to the limits of its tenant, key and user."""

import math
from functools import cache
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import Count, Q, Sum

from agents.llm import pricing
from chats.models import Run
from chats.pipeline import budget_holds
from chats.turn import Turn
from hub.base.database import atomically
from hub.base.errors import Refusal, limit_reached
from hub.base.prepared import Prepared, arg
from hub.tenants.access import Caller
from hub.usage import allowance, budgets, rates
from hub.usage.models import Limit

_UNTIL_A_TURN_ENDS = 2


def count_request(caller: Caller) -> list[Limit]:
    """Count a request once, however often it starts over. Return the limits still to be checked."""
    if caller.is_stranger:
        most = settings.HUB_TOKEN_TURNS_PER_MINUTE
        name = f"a user token's {most} turns a minute (HUB_TOKEN_TURNS_PER_MINUTE)"
        rates.count(f"turns:{caller.stranger}", most, name=name)
    limits = budgets.limits_on(caller)
    if caller.is_stranger:
        allowance.refuse_if_used_up(caller, limits)
    # A user's own first, so that one who is over it does not use up the tenant's.
    for limit in sorted(limits, key=lambda limit: (not limit.user_id, not limit.key_id)):
        if limit.kind == Limit.Kind.REQUESTS:
            rates.count(f"limit:{limit.pk}", int(limit.amount), name=str(limit))
    return [limit for limit in limits if limit.kind != Limit.Kind.REQUESTS]


def admit(turn: Turn, limits: list[Limit]) -> None:
    """Call this in the transaction that creates the run. The turn keeps the models that it may use.

    A running turn holds what it is expected to use, so that many at once cannot overshoot.
    """
    if not limits:
        return
    turn.targets = pricing.priced_targets(turn.targets, limits)
    has_budget = any(limit.is_budget for limit in limits)
    # This is counted before any lock is taken.
    prompt_tokens = budget_holds.prompt_tokens(turn) if has_budget else 0
    reached_by_currency: dict[str, Refusal] = {}
    for limit in filter(None, map(budgets.lock, limits)):
        if refusal := _refusal(limit, turn.request.caller):
            if not limit.is_cost:
                raise refusal
            reached_by_currency.setdefault(limit.currency, refusal)
    if has_budget:
        turn.targets = pricing.affordable_targets(turn.targets, reached_by_currency)
        budget_holds.set_hold(turn, prompt_tokens)


def check_turns_at_once(caller: Caller, limits: list[Limit]) -> None:
    """Raise Refusal if a decision would set more turns running than a limit allows."""
    for limit in limits:
        if limit.kind == Limit.Kind.SIMULTANEOUS and (refusal := _refusal(limit, caller)):
            raise refusal


def admit_again(turn: Turn) -> None:
    """Apply the limits to a resumed turn. Raise Refusal if a budget was spent while it waited."""
    caller = turn.request.caller
    turn.limits = [each for each in budgets.limits_on(caller) if each.kind != Limit.Kind.REQUESTS]
    turn.targets = pricing.priced_targets(turn.targets, turn.limits)
    if turn.limits and not turn.run.restarts:
        prices = turn.targets[0].model.prices
        atomically(
            budgets.refuse_if_spent,
            caller,
            prices.currency if prices and not prices.is_free else "",
        )


class _Held(NamedTuple):
    """This is held by the running turns that a limit covers, and by one user's turns among them."""

    turns: int = 0
    tokens: int = 0
    cost: int = 0
    users_tokens: int = 0
    users_cost: int = 0


def _refusal(locked: Limit, caller: Caller) -> Refusal | None:
    """Why the limit has no room for another turn of this caller."""
    scope = budgets.scope_of(locked)
    sums = _held_by(*scope).first(**scope, currency=locked.currency, caller=caller.user_id)
    held = _Held(*(int(each or 0) for each in sums or ()))
    if not locked.is_budget:
        is_full = held.turns >= math.ceil(locked.amount)
        return limit_reached(str(locked), _UNTIL_A_TURN_ENDS) if is_full else None

    left = budgets.what_is_left(locked)
    if left <= 0:
        return limit_reached(str(locked), budgets.period_of(locked)[1])
    if (held.cost if locked.is_cost else held.tokens) >= left:
        return limit_reached(str(locked), _UNTIL_A_TURN_ENDS)
    # A key that names no user may stand for any number of people.
    is_one_of_many = not locked.user_id and (caller.is_stranger or bool(caller.user_name))
    if is_one_of_many and 2 * (held.users_cost if locked.is_cost else held.users_tokens) >= left:
        return limit_reached(f"one user's half of what is left of {locked}", _UNTIL_A_TURN_ENDS)
    return None


@cache
def _held_by(*scope: str) -> Prepared[Any]:
    running = Run.objects.filter(worker__gt="", **{name: arg(name) for name in scope})
    in_currency, callers = Q(reserved_currency=arg("currency")), Q(user_id=arg("caller"))
    sums = running.values("tenant_id").annotate(
        turns=Count("pk"),
        tokens=Sum("reserved_tokens"),
        cost=Sum("reserved_cost", filter=in_currency),
        users_tokens=Sum("reserved_tokens", filter=callers),
        users_cost=Sum("reserved_cost", filter=in_currency & callers),
    )
    return Prepared(sums.values_list(*_Held._fields))
