import openai
import pytest


@pytest.fixture
def sdk(client, server_url):
    """The real client, with its own retries left on."""
    with openai.OpenAI(base_url=f"{server_url}/v1", api_key=client.key) as sdk:
        yield sdk
