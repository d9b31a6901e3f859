"""Which of an agent's models a caller's cost budgets allow.

A budget can count only what has a price in its currency, so a model with none is not called.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from agents.llm.targets import Target
from hub.base.errors import Refusal
from hub.usage import budgets
from hub.usage.models import Limit
from vendors.types import Endpoint, Model


def priced_targets(
    targets: Sequence[Target], limits: Sequence[Limit], *, has_output: bool = True
) -> list[Target]:
    """Leave out the fallbacks, replacements and endpoints whose cost the budgets cannot count.

    Raises Refusal if that leaves nothing of the first target. An embedding has no output.
    """
    required = budgets.currencies_by_owner(limits)
    if not required:
        return list(targets)

    def is_counted(model: Model, endpoint: Endpoint) -> bool:
        prices = model.prices_at([endpoint])
        if prices is None or prices.input is None or (has_output and prices.output is None):
            return False
        return prices.is_free or all(prices.currency in each for each in required.values())

    allowed = []
    for target in targets:
        if target.vendor.is_free:
            allowed.append(target)
        elif endpoints := [each for each in target.endpoints if is_counted(target.model, each)]:
            replacement = target.replacement
            if replacement and not all(is_counted(replacement, each) for each in endpoints):
                replacement = None
            allowed.append(replace(target, endpoints=endpoints, replacement=replacement))
        elif target is targets[0]:
            raise _unpriced(target, required)
    return allowed


def affordable_targets(targets: Sequence[Target], reached: Mapping[str, Refusal]) -> list[Target]:
    """Leave out the fallbacks and replacements that would be paid from a budget with no room.

    `reached` has the refusal of each such budget, by its currency. It is raised for the first target.
    """

    def refusal_for(model: Model | None) -> Refusal | None:
        prices = model.prices if model else None
        return reached.get(prices.currency) if prices and not prices.is_free else None

    if refusal := refusal_for(targets[0].model):
        raise refusal
    return [
        replace(target, replacement=None) if refusal_for(target.replacement) else target
        for target in targets
        if not refusal_for(target.model)
    ]


def _unpriced(target: Target, required: Mapping[str, set[str]]) -> Refusal:
    model = f"{target.vendor.name} / {target.model.name}"
    prices = target.model.prices
    unmet = [
        owner
        for owner, currencies in required.items()
        if prices is None or prices.currency not in currencies
    ]
    owner = (unmet or list(required))[0]
    message = (
        f"The model {model} has no price in {' or '.join(sorted(required[owner]))} at the address "
        f"that the hub calls, so the {owner}'s cost budget cannot count it. An admin can enter its "
        "prices under Models, as 0 if it is free."
    )
    return Refusal(403, "model_not_priced", message, model=model)
