"""One line of a step masks a card number in all that reaches a vendor."""

import json
import re

import pytest

from chats.models import ChatInfo
from chats.steps import Step
from chats.store import summaries
from tests.support.fake_vendor import Calls

CARD = "4111111111111111"
callers = []


class Mask(Step):
    def outgoing(self, text, caller):
        callers.append(caller)
        return re.sub(r"(?<![a-wyz\d])\d{16}", "[card]", text)


class Forgetful(Step):
    def outgoing(self, text, caller):
        text.replace(CARD, "[card]")


def card_of(owner: str, number: int) -> list:
    """A customer's card. As JSON, its line feed is a letter that stands right before the number."""
    return [f"\n{CARD}"]


@pytest.fixture(autouse=True)
def _mask(settings):
    callers.clear()
    settings.HUB_PIPELINE_STEPS = [f"{__name__}.Mask"]


def assert_masked(vendor, *, in_calls):
    sent = [json.dumps(call.body) for call in vendor.calls]
    assert not any(CARD[:6] in body for body in sent)
    assert sum("[card]" in body for body in sent) == in_calls


def test_the_question_and_then_the_history(client, vendor):
    vendor.will(f"You said {CARD}.")
    client.chat(f"pay {CARD}", session="s")
    client.chat("thanks", session="s")
    assert vendor.last.texts == ["pay [card]", "You said [card].", "thanks"]
    assert ChatInfo.objects.order_by("id").first().question == f"pay {CARD}"


def test_variables_instructions_and_a_callers_own_history(client, make_agent, vendor):
    make_agent(system_prompt="{{card}}", variables=["card"])
    messages = [
        {"role": role, "content": [{"type": "text", "text": CARD}]}
        for role in ("system", "user", "assistant", "user")
    ]
    body = {"model": "test", "messages": messages, "variables": {"card": CARD}}
    client.post("/v1/chat/completions", json=body)
    assert vendor.last.texts == ["[card]\n\n[card]", "[card]", "[card]", "[card]"]


def test_a_file_and_its_name(client, vendor):
    client.chat(attachments=[client.upload(f"{CARD}.txt", f"My card is {CARD}").json()["id"]])
    assert_masked(vendor, in_calls=1)


def test_tool_calls_and_results_now_and_later(client, make_agent, vendor, settings):
    settings.HUB_TOOLS = [f"{__name__}.card_of"]
    make_agent(tools=["card_of"])
    vendor.will(Calls([("card_of", {"owner": CARD, "number": int(CARD)})], text=f"{CARD}? "))
    vendor.will("Found.")
    chat = client.chat(session="s")
    assert vendor.last.texts[-1] == r'["\n[card]"]'
    assert chat["tool_calls"][0]["result"] == json.dumps([f"\n{CARD}"])
    client.chat("again", session="s")
    assert vendor.last.texts == ["Q", "[card]? ", r'["\n[card]"]', "Found.", "again"]
    arguments = vendor.last.body["messages"][1]["tool_calls"][0]["function"]["arguments"]
    assert json.loads(arguments) == {"owner": "[card]", "number": "[card]"}


def test_the_title_even_where_its_cut_would_split_the_number(client, make_agent, vendor, queued):
    make_agent(auto_title=True)
    client.as_user("ann").chat("x" * 990 + CARD)
    callers.clear()
    queued.run()
    assert_masked(vendor, in_calls=2)
    assert {caller.user_name for caller in callers} == {"ann"}


def test_the_summary(client, make_agent, vendor, queued, monkeypatch):
    monkeypatch.setattr(summaries, "ROUNDS_PER_BLOCK", 1)
    make_agent(long_memory=True, history_rounds=0)
    client.chat(CARD, session="s")
    queued.run()
    assert_masked(vendor, in_calls=2)


def test_embeddings_of_documents_and_of_questions(client, make_agent, vendor, queued):
    embedding = {"vendor": "chatgpt", "model": "test-embed"}
    base = client.post("/api/v1/knowledge-bases", json={"name": "B", "embedding": embedding}).json()
    client.upload("a.txt", f"The card {CARD}", f"/api/v1/knowledge-bases/{base['id']}/documents")
    queued.run()
    make_agent(knowledge_bases=[base["id"]])
    assert client.chat(CARD)["sources"]
    assert_masked(vendor, in_calls=3)


def test_the_step_is_told_the_tokens_groups(client):
    client.with_token(groups=["hr"]).chat()
    assert {caller.groups for caller in callers} == {("hr",)}


def test_nothing_is_sent_if_the_step_returns_no_text(client, vendor, settings):
    settings.HUB_PIPELINE_STEPS = [f"{__name__}.Forgetful"]
    assert client.chat(CARD)["state"] == "failed"
    assert not vendor.calls


@pytest.mark.parametrize("shift", range(0, 17, 4))
def test_a_file_that_is_cut_inside_a_number(client, make_agent, vendor, shift):
    make_agent(material_tokens=200)
    file = client.upload(f"{CARD}.txt", "x" * shift + f"{CARD} " * 100).json()["id"]
    [source] = client.chat(attachments=[file])["sources"]
    assert "41" not in vendor.last.texts[-1]
    assert source["title"] == f"{CARD}.txt"
