import pytest

from tests.tools import shop


@pytest.fixture(autouse=True)
def _shop(client, settings, make_agent):
    settings.HUB_TOOLS = shop.HUB_TOOLS
    shop.done.clear()
    shop.may_return.clear()
    make_agent(tools=shop.NAMES)
    yield
    shop.may_return.set()
