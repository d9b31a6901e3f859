"""A shop's tools. They run inside the hub's servers, and write down each time that they do."""

import asyncio
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from agents.tools import repeatable
from benchmarks.drill import journal

NAMES = ("ship", "notify", "check_stock", "charge", "refund")
REPEATABLE = ("check_stock",)
APPROVERS = {"charge": "user", "refund": "staff"}
_SECONDS = 0.3  # This is long enough for a kill to be aimed at it.


@contextmanager
def _recorded(tool: str, key: str, order: int, item: int) -> Iterator[None]:
    path, run_id = Path(os.environ["DRILL_TOOLS_FILE"]), uuid4().hex
    what = {"key": key, "tool": tool, "order": order, "item": item}
    server = os.environ["DRILL_SERVER"]
    journal.append(path, id=run_id, **what, server=server, began_at=time.monotonic())
    try:
        yield
    finally:
        journal.append(path, id=run_id, returned_at=time.monotonic())


def ship(order: int, item: int, call: str) -> str:
    """Ship an item."""
    with _recorded("ship", call, order, item):
        time.sleep(_SECONDS)
    return "Shipped."


async def notify(order: int, item: int, call: str) -> str:
    """Tell the customer about an item."""
    with _recorded("notify", call, order, item):
        await asyncio.sleep(_SECONDS / 2)
    return "Sent."


@repeatable
def check_stock(order: int, item: int, call: str) -> str:
    """Say whether an item is in stock."""
    with _recorded("check_stock", call, order, item):
        time.sleep(_SECONDS)
    return "In stock."


def charge(order: int, item: int, call: str) -> str:
    """Charge the customer for an item."""
    with _recorded("charge", call, order, item):
        time.sleep(_SECONDS)
    return "Charged."


async def refund(order: int, item: int, call: str) -> str:
    """Refund an item."""
    with _recorded("refund", call, order, item):
        await asyncio.sleep(_SECONDS)
    return "Refunded."
