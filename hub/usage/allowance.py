"""The tokens that each stranger may use in a day when no budget is set for that user."""

from collections.abc import Sequence

from django.conf import settings

from hub.tenants.access import Caller
from hub.usage import rates
from hub.usage.models import Limit


def refuse_if_used_up(stranger: Caller, limits: Sequence[Limit]) -> None:
    """`limits` are those on the stranger."""
    # All anonymous addresses share one user with no name, so its budget is no one address's own.
    if stranger.user_name and any(limit.user_id and limit.is_budget for limit in limits):
        return
    daily_tokens = settings.HUB_TOKEN_DAILY_TOKENS
    name = f"a user token's {daily_tokens} tokens a day (HUB_TOKEN_DAILY_TOKENS)"
    rates.check_today(_counter(stranger), daily_tokens, name=name)


def spend(stranger: Caller, tokens: int) -> None:
    rates.add_today(_counter(stranger), settings.HUB_TOKEN_DAILY_TOKENS, tokens)


def _counter(stranger: Caller) -> str:
    return f"tokens:{stranger.stranger}"
