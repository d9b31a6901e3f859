import pytest

refunds = []


def refund(order: int) -> str:
    """Pay an order back."""
    refunds.append(order)
    return "refunded"


@pytest.fixture
def shop(make_agent, settings):
    """A public agent that has a tool. Returns the orders that it has refunded."""
    settings.HUB_TOOLS = [f"{__name__}.refund"]
    make_agent("shop", tools=["refund"])
    refunds.clear()
    return refunds


@pytest.fixture
def ann(client):
    return client.with_token("ann")
