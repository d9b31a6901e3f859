"""Which agents a stranger reaches, and what its token fixes."""

import pytest

from chats.models import ChatInfo
from tests.support.client import Client, refusal

QUESTION = [{"role": "user", "content": "Q"}]
UI_QUESTION = [{"id": "m", "role": "user", "parts": [{"type": "text", "text": "Q"}]}]
USES = {
    "the original's": lambda c, agent: c.try_ask(agent=agent),
    "native": lambda c, agent: c.try_chat(agent=agent),
    "completions": lambda c, agent: c.post(
        "/v1/chat/completions", json={"model": agent, "messages": QUESTION}
    ),
    "responses": lambda c, agent: c.post("/v1/responses", json={"model": agent, "input": "Q"}),
    "vercel": lambda c, agent: c.post(
        f"/vercel/{agent}/chat", json={"id": agent, "messages": UI_QUESTION}
    ),
    "a new session": lambda c, agent: c.post("/api/v1/sessions", json={"agent": agent}),
    "reading it": lambda c, agent: c.get(f"/api/v1/agents/{agent}"),
    "reading it as a model": lambda c, agent: c.get(f"/v1/models/{agent}"),
    "reading its row": lambda c, agent: c.get(f"/ai-model-hub/agent/{agent}"),
}


@pytest.fixture(autouse=True)
def _staff_agent(make_agent):
    make_agent("staff", public=False)


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_a_closed_agent_is_like_one_that_does_not_exist(ann, vendor, use):
    closed, missing = use(ann, "staff"), use(ann, "missing")
    assert (closed.status_code, closed.text) == (404, missing.text)
    assert not vendor.calls


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_a_token_reaches_the_agents_that_it_names_and_no_others(client, use):
    named = client.with_token(agents=["staff"])
    assert use(named, "staff").is_success
    assert use(named, "test").status_code == 404


def test_lists_hold_only_what_the_caller_reaches(client, ann):
    def listed(caller):
        native = [each["agent_id"] for each in caller.get("/api/v1/agents").json()["results"]]
        assert native == [each["id"] for each in caller.get("/v1/models").json()["data"]]
        assert native == [each["id"] for each in caller.post("/ai-model-hub/agent/list").json()]
        return native

    assert set(listed(client)) - set(listed(ann)) == {"staff"}
    assert listed(client.with_token(agents=["staff"])) == ["staff"]


def test_a_caller_with_no_key_reaches_only_public_agents(server_url, client, settings):
    settings.HUB_ALLOW_ANONYMOUS = True
    assert Client(server_url).ask().text == "re: Q"
    assert refusal(Client(server_url).try_ask(agent="staff")) == (404, "agent_not_found")


def test_a_session_that_a_key_began_does_not_open_its_agent(client, ann):
    chat = client.as_user("ann").chat(agent="staff", session="s")
    assert refusal(ann.try_chat(agent="", session="s")) == (404, "agent_not_found")
    assert refusal(ann.post(f"/api/v1/chats/{chat['id']}/regenerate")) == (404, "agent_not_found")


def test_the_default_agent_is_the_first_that_the_caller_reaches(client):
    assert client.with_token(agents=["staff"]).chat(agent="")["agent"] == "staff"


def test_a_new_agent_is_closed_until_it_is_made_public(client, ann):
    configs = {"vendor": "echo", "model": "echo"}
    made = client.post("/api/v1/agents", json={"agent_id": "new", "name": "N", "configs": configs})
    assert made.json()["public"] is False
    assert ann.get("/api/v1/agents/new").status_code == 404
    client.patch("/api/v1/agents/new", json={"public": True})
    assert ann.get("/api/v1/agents/new").status_code == 200


def test_a_tokens_variable_wins_over_the_requests(client, make_agent, vendor):
    make_agent(system_prompt="{{plan}} {{tone}}", variables=["plan", "tone"])
    client.with_token(variables={"plan": "free"}).chat(variables={"plan": "gold", "tone": "dry"})
    assert vendor.last.texts[0] == "free dry"


def test_a_tokens_variable_wins_over_the_one_that_a_chat_was_asked_with(client, make_agent, vendor):
    make_agent(system_prompt="{{plan}}", variables=["plan"])
    chat = client.with_token().chat(variables={"plan": "gold"})
    client.with_token(variables={"plan": "free"}).post(f"/api/v1/chats/{chat['id']}/regenerate")
    assert vendor.last.texts[0] == "free"
    assert ChatInfo.objects.get().inputs["variables"] == {"plan": "free"}


def test_claims_cannot_be_moved_to_another_token(client, server_url):
    *_, claims, _ = client.with_token("bob", agents=["staff"]).key.split(".")
    *head, signature = client.with_token("ann").key.split(".")
    forged = Client(server_url, ".".join([*head, claims, signature]))
    assert refusal(forged.get("/api/v1/agents")) == (401, "invalid_token")


def test_a_token_too_long_for_a_header_is_not_made(client):
    made = client.post("/api/v1/tokens", json={"user": "ann", "variables": {"a": "x" * 6000}})
    assert refusal(made) == (400, "invalid_request")
