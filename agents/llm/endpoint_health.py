"""What this process has learnt: which models are gone, and which endpoints are in cooldown."""

import itertools
import time
from collections import defaultdict
from collections.abc import Collection, Iterator

from agents.llm.targets import Target
from vendors.errors import Kind, VendorError
from vendors.types import Endpoint, Model

_REMEMBER_MISSING_SECONDS = 600
# An endpoint gets a cooldown after a failure that another key or address might not have.
_COOLDOWN_SECONDS = {
    Kind.AUTH: 300,
    Kind.QUOTA: 300,
    Kind.NOT_CONFIGURED: 300,
    Kind.MODEL_NOT_FOUND: 300,
    Kind.RATE_LIMIT: 30,
    Kind.UNAVAILABLE: 30,
    Kind.TIMEOUT: 30,
}

# Both are keyed by the endpoint and the name of the configured model.
_missing_until: dict[tuple[Endpoint, str], float] = {}
_cooldown_until: dict[tuple[Endpoint, str], float] = {}
_round_robin: defaultdict[str, Iterator[int]] = defaultdict(itertools.count)


def model_to_call(target: Target, endpoint: Endpoint) -> Model:
    if (
        target.replacement
        and _missing_until.get((endpoint, target.model.name), 0) > time.monotonic()
    ):
        return target.replacement
    return target.model


def note_missing(target: Target, endpoint: Endpoint) -> None:
    _missing_until[endpoint, target.model.name] = time.monotonic() + _REMEMBER_MISSING_SECONDS


def note_failure(target: Target, endpoint: Endpoint, error: VendorError) -> bool:
    """Start a cooldown and return True if the endpoint, and not the prompt, caused the failure."""
    if error.kind in _COOLDOWN_SECONDS:
        seconds = max(_COOLDOWN_SECONDS[error.kind], min(error.retry_after or 0, 3600))
        _cooldown_until[endpoint, target.model.name] = time.monotonic() + seconds
    return error.kind in _COOLDOWN_SECONDS


def next_endpoint(target: Target, among: Collection[Endpoint]) -> Endpoint:
    """Rotate through the endpoints that are not in cooldown.

    If all of them are, return the one whose cooldown ends first.
    """

    def cooldown_end(endpoint: Endpoint) -> float:
        return _cooldown_until.get((endpoint, target.model.name), 0)

    if available := [endpoint for endpoint in among if cooldown_end(endpoint) <= time.monotonic()]:
        return available[next(_round_robin[target.vendor.name]) % len(available)]
    return min(among, key=cooldown_end)


def forget() -> None:
    _missing_until.clear()
    _cooldown_until.clear()
