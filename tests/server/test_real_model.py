"""A real Ollama with a real, tiny model. Its wording varies, so only structure is checked."""

import pytest

from agents.models import CatalogueModel, Credential
from chats.models import ChatHisInfo, ChatInfo
from tests.support.models import CHAT, EMBEDDING, downloaded
from tests.support.processes import Ollama

pytestmark = pytest.mark.standalone

TEMPLATE = """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    with Ollama(tmp_path_factory.mktemp("ollama")) as server:
        server.create(
            "smol", downloaded(CHAT), template=TEMPLATE, parameters={"stop": ["<|im_end|>"]}
        )
        server.create("mini", downloaded(EMBEDDING))
        yield server


@pytest.fixture
def local(client, ollama, monkeypatch):
    monkeypatch.setattr("agents.llm.targets.environment_endpoint", lambda name: None)
    Credential.objects.create(vendor="ollama", base_url=ollama.url)
    Credential.objects.create(vendor="local", base_url=f"{ollama.url}/v1")


@pytest.mark.parametrize("name", ["ollama", "local"], ids=["native", "OpenAI-style"])
def test_a_conversation(client, local, make_agent, name):
    make_agent(vendor=name, model="smol", max_tokens=24, temperature=0)
    question = "Name a colour."
    answers = [client.ask(question, session="s"), client.ask(question, session="s")]

    first, second = ChatInfo.objects.order_by("id")
    assert [answer.error for answer in answers] == [None, None]
    assert [first.answer, second.answer] == [answer.text for answer in answers]
    assert second.run.usage.input_tokens > first.run.usage.input_tokens > 0
    client.ask("Name a fruit.", id=second.chat_id)
    assert ChatHisInfo.objects.get().answer == second.answer


def test_its_errors(client, local, make_agent):
    make_agent(vendor="ollama", model="not-pulled")
    assert client.ask().error == "model_not_found"
    CatalogueModel.objects.create(vendor="ollama", name="smol", context_window=256)
    make_agent(vendor="ollama", model="smol", max_tokens=4)
    # A digit is a token to this model, so the hub's estimate lets the question through.
    assert client.ask("1234567890" * 60).error == "context_overflow"


@pytest.mark.parametrize("name", ["ollama", "local"], ids=["native", "OpenAI-style"])
def test_search_by_meaning(client, local, queued, name):
    made = client.post(
        "/api/v1/knowledge-bases",
        json={"name": "Pets", "embedding": {"vendor": name, "model": "mini"}},
    )
    base = f"/api/v1/knowledge-bases/{made.json()['id']}"
    for text in ("Automobiles need fuel.", "Puppies enjoy walks.", "Bread contains flour."):
        client.upload("a.txt", text, f"{base}/documents")
    queued.run()
    assert (
        client.post(f"{base}/search", json={"query": "dog"}).json()["results"][0]["text"]
        == "Puppies enjoy walks."
    )
