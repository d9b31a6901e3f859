import openai
import pytest

from tests.protocols import shop


@pytest.fixture
def sdk(client, server_url):
    """The real client, with its own retries left on."""
    with openai.OpenAI(base_url=f"{server_url}/v1", api_key=client.key) as sdk:
        yield sdk


@pytest.fixture
def ran(client, settings, make_agent):
    """The agent "test" now has the shop's tools. Returns the calls that have run."""
    names = ["refund", "close_account", "look_up"]
    settings.HUB_TOOLS = [f"{shop.__name__}.{name}" for name in names]
    make_agent(tools=names, tool_approval={"refund": "user", "close_account": "staff"})
    shop.ran.clear()
    return shop.ran
