"""Hold a turn to the limits of its tenant, key and user."""

import math
from functools import cache
from typing import Any

from django.conf import settings
from django.db.models import Count, Q, Sum

from agents.prompt import tokens_in
from chats.models import Run
from chats.turn import Turn
from hub.base.prepared import Prepared, arg
from hub.tenants.access import Caller
from hub.usage import budgets, money, rates
from hub.usage.models import Limit
from vendors.types import Prices, Usage

ASSUMED_OUTPUT_TOKENS = 4096  # for an agent with no output cap
_UNTIL_A_TURN_ENDS = 2


def count_request(caller: Caller) -> list[Limit]:
    """Once for a request, however often it starts over. Returns the limits still to be checked."""
    if caller.is_stranger:
        name = f"a user token's {settings.HUB_TOKEN_TURNS_PER_MINUTE} turns a minute"
        rates.count(f"turns:{caller.stranger}", settings.HUB_TOKEN_TURNS_PER_MINUTE, name=name)
    limits = budgets.limits_on(caller)
    # A user's own first, so that one who is over it does not use up the tenant's.
    for limit in sorted(limits, key=lambda limit: (not limit.user_id, not limit.key_id)):
        if limit.kind == Limit.Kind.REQUESTS:
            rates.count(f"limit:{limit.pk}", int(limit.amount), name=str(limit))
    return [limit for limit in limits if limit.kind != Limit.Kind.REQUESTS]


def admit(turn: Turn, limits: list[Limit]) -> None:
    """In the transaction that creates the run.

    A running turn holds what it is expected to use, so that many at once cannot overshoot.
    """
    if any(limit.is_budget for limit in limits):
        currencies = {"", *(prices.currency for prices in _prices(turn))}
        limits = [limit for limit in limits if limit.currency in currencies]
        _reserve(turn)
    for limit in filter(None, map(budgets.lock, limits)):
        scope = budgets.scope_of(limit)
        turns, tokens, cost = _held_by(*scope).first(**scope, currency=limit.currency) or (0, 0, 0)
        held, left = turns, math.ceil(limit.amount)
        if limit.is_budget:
            held, left = (cost if limit.is_cost else tokens) or 0, budgets.what_is_left(limit)
            if left <= 0:
                raise rates.limit_reached(str(limit), budgets.period_of(limit)[1])
        if held >= left:
            raise rates.limit_reached(str(limit), _UNTIL_A_TURN_ENDS)


@cache
def _held_by(*scope: str) -> Prepared[Any]:
    """How many turns are running, and the tokens and the cost that they hold."""
    running = Run.objects.filter(worker__gt="", **{name: arg(name) for name in scope})
    sums = running.values("tenant_id").annotate(
        turns=Count("pk"),
        tokens=Sum("reserved_tokens"),
        cost=Sum("reserved_cost", filter=Q(reserved_currency=arg("currency"))),
    )
    return Prepared(sums.values_list("turns", "tokens", "cost"))


def _reserve(turn: Turn) -> None:
    run, prompt = turn.run, turn.prompt
    prompt_tokens = tokens_in(prompt.messages(turn.targets[0].model, prompt.rounds), turn.options)
    expected = Usage(input=prompt_tokens, output=turn.options.max_tokens or ASSUMED_OUTPUT_TOKENS)
    run.reserved_tokens = expected.input + expected.output
    if prices := next(iter(_prices(turn)), None):
        run.reserved_cost = min(money.cost_of(expected, prices) or 0, 2**56)
        run.reserved_currency = prices.currency


def _prices(turn: Turn) -> list[Prices]:
    models = (
        model for target in turn.targets for model in (target.model, target.replacement) if model
    )
    return [model.prices for model in models if model.prices]
