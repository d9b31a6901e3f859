"""Tools that write down what they did. A server of its own writes to the file named by SHOP_LEDGER."""

import asyncio
import os
import threading
from pathlib import Path

from agents.tools import repeatable

NAMES = ["refund", "slow_refund", "stock", "slow_stock", "broken_refund", "cancels_itself"]
HUB_TOOLS = [f"{__name__}.{name}" for name in NAMES]

done = []
may_return = threading.Event()


def _note(*what):
    done.append(what)
    if path := os.environ.get("SHOP_LEDGER"):
        with Path(path).open("a") as ledger:
            print(*what, file=ledger)


def refund(order: int, call):
    _note("refund", order, call)
    return f"refund number {len(done)}"


def slow_refund(order: int, call):
    _note("slow_refund", order, call)
    may_return.wait(60)
    return "refunded at last"


def broken_refund(order: int, call):
    _note("broken_refund", order, call)
    raise RuntimeError("after the money has gone")


async def cancels_itself():
    raise asyncio.CancelledError


@repeatable
def stock(call):
    _note("stock", call)
    return f"{len(done)} left"


@repeatable
def slow_stock(call):
    """Only its first run is slow."""
    is_first = call not in Path(os.environ["SHOP_LEDGER"]).read_text()
    _note("slow_stock", call)
    may_return.wait(60 if is_first else 0)
    return "3 left"
