import pytest

from chats.runtime.runner import runner
from chats.turn import STOPPED
from tests.support.processes import wait_for
from tests.tools import shop


@pytest.fixture(autouse=True)
def _shop(client, settings, make_agent):
    settings.HUB_TOOLS = shop.HUB_TOOLS
    shop.done.clear()
    shop.may_return.clear()
    make_agent(tools=shop.NAMES)
    yield
    shop.may_return.set()
    for run_id in list(runner.turns):  # A turn that was taken from this process is still in it.
        runner.halt(run_id, STOPPED)
    wait_for(lambda: not runner.turns)
