"""Ids that look like routes, and fields that the hub does not know."""

from urllib.parse import quote

import pytest

from agents.config import meant_key
from sessions.models import SessionInfo
from tests.support.client import refusal

ODD_IDS = ["a/export", "a/chats", "a/items/x", "a/", "/", "100%", "a%2Fb", "a?b#c", "狐/stop"]


@pytest.mark.parametrize("odd", ODD_IDS)
def test_every_id_is_reached_when_it_is_percent_encoded(client, make_agent, odd):
    make_agent(odd)
    user, encoded = client.as_user(odd), quote(odd, safe="")
    user.ask(session="a")
    user.ask(agent=odd, session=odd, id=odd)
    assert user.get(f"/api/v1/sessions/{encoded}").json()["id"] == odd
    assert user.get(f"/v1/conversations/{encoded}").json()["id"] == odd
    assert user.get(f"/api/v1/chats/{encoded}").json()["id"] == odd
    assert user.get(f"/api/v1/agents/{encoded}").json()["agent_id"] == odd
    assert len(user.get(f"/vercel/{encoded}/chat/{encoded}/messages").json()) == 2
    assert client.delete(f"/api/v1/users/{encoded}").json()["chats"] == 2


def test_the_next_page_keeps_the_ids_encoding(client):
    for question in "12":
        client.chat(question, session="a/%2F")
    first = client.get("/api/v1/sessions/a%2F%252F/chats?limit=1").json()
    assert client.get(first["next"]).json()["results"][0]["question"] == "1"


def test_a_plain_slash_in_an_id_needs_no_encoding(client):
    client.chat(session="team/one")
    assert client.get("/api/v1/sessions/team/one").json()["id"] == "team/one"


def test_a_stored_id_that_would_be_refused_today_is_reached(client):
    client.chat(session="s")
    SessionInfo.objects.update(session_id=" s\t")
    assert client.delete("/api/v1/sessions/%20s%09").status_code == 204


def test_a_list_in_a_query_may_be_repeated(client):
    client.chat()
    [row] = client.get("/api/v1/usage?group_by=day&group_by=user").json()["results"]
    assert {"day", "user"} <= row.keys()


def test_a_single_value_may_not(client):
    assert client.get("/api/v1/sessions?limit=1&limit=2").json()["error"]["field"] == "limit"


@pytest.mark.parametrize(
    ("route", "sent", "field"),
    [
        ("POST /chats", {"json": {"content": "Q", "sesion": "s"}}, "sesion"),
        ("POST /chats", {"json": {"contents": "Q"}}, "contents"),
        ("POST /chats?stream=true", {"json": {"content": "Q"}}, "stream"),
        ("POST /tokens", {"json": {"user": "ann", "agent": "echo"}}, "agent"),
        ("GET /sessions?archive=true", {}, "archive"),
        ("DELETE /agents/test", {"json": {"dry_run": True}}, "dry_run"),
        ("POST /files", {"files": {"file": ("a.txt", b"x")}, "data": {"name": "b"}}, "name"),
        (
            "POST /knowledge-bases",
            {"json": {"name": "B", "embedding": {"vendor": "ollama", "model": "m", "size": 3}}},
            "embedding.size",
        ),
        (
            "PATCH /agents/test",
            {"json": {"configs": {"knowlege_passages": 3}}},
            "configs.knowlege_passages",
        ),
        ("PATCH /agents/test", {"json": {"configs": {"public": True}}}, "configs.public"),
    ],
)
def test_an_unknown_field_is_refused_by_name(client, route, sent, field):
    method, path = route.split()
    response = client.request(method, f"/api/v1{path}", **sent)
    assert refusal(response) == (400, "invalid_request")
    assert response.json()["error"]["field"] == field


@pytest.mark.parametrize(
    ("key", "meant"),
    [
        ("systemPrompt", "system_prompt"),
        ("temprature", "temperature"),
        ("toosl", "tools"),
        ("knowledge_base", "knowledge_bases"),
        ("top_k", None),
        ("greeting_en", None),
        ("team", None),
    ],
)
def test_what_is_a_near_miss(key, meant):
    assert meant_key(key) == meant


def test_a_near_miss_that_is_stored_already_does_not_block_an_edit(client, make_agent):
    make_agent(skill="chess")
    changed = client.patch("/api/v1/agents/test", json={"configs": {"team": "sales"}}).json()
    assert (changed["configs"]["skill"], changed["configs"]["team"]) == ("chess", "sales")
