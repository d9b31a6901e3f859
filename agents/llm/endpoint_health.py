"""What this process has learnt of the vendors: which models are gone, which keys should rest."""

import itertools
import time
from collections import defaultdict
from collections.abc import Collection, Iterator

from agents.llm.targets import Target
from vendors.errors import Kind, VendorError
from vendors.types import Endpoint, Model

_REMEMBER_MISSING = 600
# Seconds of rest after the failures that another key, or another address, might not have.
_COOLDOWN_SECONDS = {
    Kind.AUTH: 300,
    Kind.QUOTA: 300,
    Kind.NOT_CONFIGURED: 300,
    Kind.MODEL_NOT_FOUND: 300,
    Kind.RATE_LIMIT: 30,
    Kind.UNAVAILABLE: 30,
    Kind.TIMEOUT: 30,
}

# By endpoint and configured model: until when.
_missing: dict[tuple[Endpoint, str], float] = {}
_cooldowns: dict[tuple[Endpoint, str], float] = {}
_turns: defaultdict[str, Iterator[int]] = defaultdict(itertools.count)


def model_to_call(target: Target, endpoint: Endpoint) -> Model:
    if target.replacement and _missing.get((endpoint, target.model.name), 0) > time.monotonic():
        return target.replacement
    return target.model


def note_missing(target: Target, endpoint: Endpoint) -> None:
    _missing[endpoint, target.model.name] = time.monotonic() + _REMEMBER_MISSING


def note_failure(target: Target, endpoint: Endpoint, error: VendorError) -> bool:
    """True if it was the endpoint's failure rather than the prompt's."""
    if error.kind in _COOLDOWN_SECONDS:
        seconds = max(_COOLDOWN_SECONDS[error.kind], min(error.retry_after or 0, 3600))
        _cooldowns[endpoint, target.model.name] = time.monotonic() + seconds
    return error.kind in _COOLDOWN_SECONDS


def next_endpoint(target: Target, among: Collection[Endpoint]) -> Endpoint:
    """Each in turn, of those that are not resting. If all are, the one that wakes first."""

    def wakes(endpoint: Endpoint) -> float:
        return _cooldowns.get((endpoint, target.model.name), 0)

    if awake := [endpoint for endpoint in among if wakes(endpoint) <= time.monotonic()]:
        return awake[next(_turns[target.vendor.name]) % len(awake)]
    return min(among, key=wakes)


def forget() -> None:
    _missing.clear()
    _cooldowns.clear()
