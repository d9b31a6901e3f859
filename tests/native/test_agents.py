import pytest

from agents.models import AgentInfo, CatalogueModel
from chats.models import ChatInfo
from tests.support.client import CHATS, refusal
from tests.support.fake_vendor import CLOSE, Refuse

AGENTS = "/api/v1/agents"
CONFIGS = {"vendor": "chatgpt", "model": "test", "system_prompt": "secret", "team": "sales"}
NEW = {"agent_id": "new", "name": "New", "configs": CONFIGS}


def test_create_change_delete(client):
    assert client.post(AGENTS, json=NEW).status_code == 201
    assert refusal(client.post(AGENTS, json=NEW)) == (409, "agent_id_taken")
    change = {"configs": {"greeting": "Hi", "team": None}}
    agent = client.patch(f"{AGENTS}/new", json=change).json()
    assert (agent["version"], agent["greeting"], list(agent["configs"]).count("team")) == (
        2,
        "Hi",
        0,
    )
    assert client.patch(f"{AGENTS}/new", json=change).json()["version"] == 2
    assert "secret" not in client.with_token().get(AGENTS).text
    client.delete(f"{AGENTS}/new")
    assert client.post(AGENTS, json=NEW).json()["version"] == 1


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"name": "x" * 256}, "name"),
        ({"configs": {**CONFIGS, "temperature": 3}}, "configs.temperature"),
        ({"configs": {**CONFIGS, "vendor": "nobody"}}, "configs.vendor"),
        ({"configs": []}, "configs"),
    ],
)
def test_a_bad_agent_is_refused_by_field(client, change, field):
    assert client.post(AGENTS, json=NEW | change).json()["error"]["field"] == field
    assert client.patch(f"{AGENTS}/test", json=change).json()["error"]["field"] == field


def test_variables_are_plain_substitution(client, vendor, make_agent):
    make_agent(system_prompt="{{a}} {{ b }} {{c}} {a}", variables=["a", "b"])
    response = client.try_chat(variables={"a": "1"})
    assert (*refusal(response), response.json()["error"]["field"]) == (
        400,
        "missing_variable",
        "variables.b",
    )

    chat = client.chat(variables={"a": "{{b}} \\1", "b": 2, "c": "undeclared"})
    assert vendor.last.texts[0] == "{{b}} \\1 2 {{c}} {a}"
    client.post(f"{CHATS}/{chat['id']}/regenerate", json={"variables": {"a": "new"}})
    assert vendor.last.texts[0] == "new 2 {{c}} {a}"


def test_admin_compares_and_restores_versions(client, admin):
    client.patch(f"{AGENTS}/test", json={"configs": {"system_prompt": "<new>"}})
    page = f"/admin/agents/agentinfo/{AgentInfo.objects.get(agent_id='test').pk}/history/"
    assert "+ system_prompt: &lt;new&gt;" in admin.get(page).text
    admin.submit(page, restore="1")
    agent = client.get(f"{AGENTS}/test").json()
    assert (agent["version"], "system_prompt" in agent["configs"]) == (3, False)


def test_the_receipt(client, admin, vendor, make_agent):
    prices = {"currency": "CNY", "input_price": "0.1", "output_price": "0.000003"}
    CatalogueModel.objects.create(vendor="chatgpt", name="test-model", context_window=400, **prices)
    client.patch(f"{AGENTS}/test", json={"configs": {"history_rounds": 2}})
    old, long = (client.chat(question, session="s")["id"] for question in ("old", "x" * 800))
    vendor.will("half", CLOSE)
    failed, deleted, sent = (client.chat(session="s")["id"] for _ in range(3))
    client.delete(f"{CHATS}/{deleted}")
    vendor.will(Refuse(503, "busy"))
    chat = client.chat(session="s")["id"]
    receipt = client.get(f"{CHATS}/{chat}/receipt").json()

    assert (receipt["agent_version"], receipt["rounds_sent"]) == (2, [sent])
    assert [(each["id"], each["reason"]) for each in receipt["rounds_dropped"]] == [
        (deleted, "deleted"),
        (failed, "not_completed"),
        (long, "window"),
        (old, "history_rounds"),
    ]
    assert [attempt["error"] for attempt in receipt["attempts"]] == ["unavailable", None]
    assert (receipt["cost"], receipt["currency"]) == ("0.000001100021", "CNY")
    assert receipt["timings"]["total_ms"] >= receipt["timings"]["first_token_ms"] > 0
    pk = ChatInfo.objects.get(chat_id=chat).pk
    assert "0.000001100021 CNY" in admin.get(f"/admin/chats/chatinfo/{pk}/change/").text
