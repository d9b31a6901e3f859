"""An agent whose tools need approval, for the tests of admin and of the chat page."""

import asyncio

import pytest

from tests.support.fake_vendor import Calls

_orders_handled = []


def refund(order: int, note: str = ""):
    """The staff approve this."""
    _orders_handled.append(order)
    return f"refunded {order}"


def cancel(order: int, note: str = ""):
    """The user approves this."""
    _orders_handled.append(order)
    return f"cancelled {order}"


def ship(order: int):
    _orders_handled.append(order)
    return f"shipped {order}"


async def hang(order: int):
    await asyncio.sleep(600)


CONFIGS = {
    "tools": ["refund", "cancel", "ship", "hang"],
    "tool_approval": {"refund": "staff", "cancel": "user"},
}


def calling(tool, order=7, text="", **arguments):
    return Calls([(tool, {"order": order, **arguments})], text)


@pytest.fixture
def handled(client, settings, make_agent):
    """Gives the agent "test" its tools, and lists the orders for which one has run."""
    settings.HUB_TOOLS = [f"{__name__}.{name}" for name in CONFIGS["tools"]]
    make_agent(**CONFIGS)
    _orders_handled.clear()
    return _orders_handled
