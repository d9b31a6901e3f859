import pytest

from chats.actions.delete import delete_session
from chats.models import ChatHisInfo, ChatInfo
from hub.tenants.models import ApiKey
from sessions.models import SessionInfo
from tests.support.client import ASK, Client, refusal


@pytest.fixture
def paths(client):
    client.ask("private", session="s", id="c")
    client.ask("private", id="c")
    earlier = ChatHisInfo.objects.get().chat_his_id
    return [f"/ai-model-hub/{path}" for path in ("session/s", "chat/c", f"chathis/{earlier}")]


def test_anothers_row_looks_like_a_missing_one(client, stranger, paths):
    for path in paths:
        assert client.get(path).status_code == 200
        assert stranger.get(path).status_code == 404
        assert stranger.get(path).json() == stranger.get(f"{path}-missing").json()


def test_another_user_cannot_take_an_id(client, paths):
    bob = client.as_user("bob")
    assert refusal(bob.try_ask(session="s")) == (409, "session_id_taken")
    assert refusal(bob.try_ask(id="c")) == (409, "chat_id_taken")
    assert (SessionInfo.objects.count(), ChatInfo.objects.count()) == (1, 1)


def test_another_tenant_has_ids_of_its_own(other_tenant, vendor, paths):
    other_tenant.ask("mine", session="s", id="c")
    assert vendor.last.texts == ["mine"]
    assert other_tenant.get("/ai-model-hub/agent/1").status_code == 404


def test_ids_and_names_match_exactly(client, paths):
    for near in ("S", "s%20", "%00"):
        assert client.get(f"/ai-model-hub/session/{near}").status_code == 404
    client.as_user("张三").ask(session="z")
    assert client.as_user("张三").get("/ai-model-hub/session/z").status_code == 200
    client.as_user("bob").ask(session="b")
    assert client.as_user("Bob").get("/ai-model-hub/session/b").status_code == 404


def test_an_empty_user_name_is_not_the_default_user(client, paths):
    assert refusal(client.get(paths[0], headers={"X-User": ""})) == (400, "invalid_request")


def test_a_deleted_sessions_id_starts_empty(client, vendor, paths):
    delete_session(SessionInfo.objects.get())
    assert {client.get(path).status_code for path in paths} == {404}
    client.as_user("bob").ask("fresh", session="s", id="c")
    assert vendor.last.texts == ["fresh"]


def test_a_key_is_needed(client, server_url):
    assert refusal(Client(server_url).try_ask()) == (401, "missing_key")
    assert refusal(Client(server_url, "hub_wrong").try_ask()) == (401, "invalid_key")
    assert client.key not in str(list(ApiKey.objects.values()))
    client.ask()
    ApiKey.objects.update(active=False)
    assert refusal(client.try_ask()) == (401, "invalid_key")


def test_anonymous_callers_own_nothing_made_with_a_key(client, server_url, settings, paths):
    settings.HUB_ALLOW_ANONYMOUS = True
    client.as_user("bob").ask(session="bobs")
    anyone = Client(server_url)

    session = anyone.ask().session
    assert anyone.get(f"/ai-model-hub/session/{session}").status_code == 200
    assert client.get(f"/ai-model-hub/session/{session}").status_code == 404
    assert {anyone.get(path).status_code for path in paths} == {404}
    assert anyone.as_user("bob").get("/ai-model-hub/session/bobs").status_code == 404
    assert Client(server_url, "hub_wrong").try_ask().status_code == 401


@pytest.mark.parametrize(("origin", "allowed"), [("null", "null"), ("https://evil.example", None)])
def test_cors(client, origin, allowed):
    headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
    assert (
        client.options(ASK, headers=headers).headers.get("Access-Control-Allow-Origin") == allowed
    )
    response = client.post(ASK, json={"content": "Q"}, headers={"Origin": origin})
    assert response.headers.get("Access-Control-Allow-Origin") == allowed


def test_an_unknown_host_name_is_refused_except_for_health(client):
    host = {"Host": "rebound.example"}
    assert refusal(client.get("/ai-model-hub/agent/1", headers=host)) == (400, "host_not_allowed")
    assert client.get("/health", headers=host).status_code == 200
