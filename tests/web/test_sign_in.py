"""The tokens that the chat page signs in with, over HTTP."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import Group, Permission
from django.contrib.sessions.models import Session
from django.core.signing import b64_decode
from django.utils import timezone

from hub.tenants import tokens
from hub.tenants.access import user_named
from hub.tenants.models import ApiKey
from tests.support.client import AdminClient, Client, refusal

AGENTS = "/api/v1/agents"
ENDED = (401, "invalid_token")


class Browser(AdminClient):
    def press(self, path):
        return self.post(path, headers={"X-CSRFToken": self.cookies["csrftoken"]})

    def token(self):
        return Client(self.base_url, self.press("/admin-token").json()["token"])


@pytest.fixture
def log_in(server_url, client, django_user_model):
    def log_in(name, may_chat=True):
        login = django_user_model.objects.create_user(name, password="password", is_staff=True)
        if may_chat:
            login.user_permissions.add(Permission.objects.get(codename="use_chat_page"))
        browser = Browser(server_url)
        browser.submit("/admin/login/", username=name, password="password")
        browser.login = login
        return browser

    return log_in


def change(login, **fields):
    type(login).objects.filter(pk=login.pk).update(**fields)


def change_password(login):
    login.set_password("another")
    login.save()


def agent_ids(client):
    return [agent["agent_id"] for agent in client.get(f"{AGENTS}?limit=200").json()["results"]]


def key_token(client, user="ann"):
    return Client(client.base_url, client.post("/key-token", json={"user": user}).json()["token"])


def test_staff_without_the_permission_get_no_token(log_in):
    response = log_in("sam", may_chat=False).press("/admin-token")
    assert refusal(response) == (403, "permission_required")


def test_a_superuser_has_the_permission(log_in):
    browser = log_in("sam", may_chat=False)
    change(browser.login, is_superuser=True)
    assert browser.token().chat()["answer"] == "re: Q"


def test_a_group_can_give_the_permission(log_in):
    browser = log_in("sam", may_chat=False)
    group = Group.objects.create(name="Chat")
    group.permissions.add(Permission.objects.get(codename="use_chat_page"))
    browser.login.groups.add(group)
    assert browser.token().get(AGENTS).status_code == 200


ENDINGS = {
    "logout from admin": lambda browser: browser.press("/admin/logout/"),
    "sign-out from the page": lambda browser: browser.press("/sign-out"),
    "deactivation": lambda browser: change(browser.login, is_active=False),
    "deletion": lambda browser: browser.login.delete(),
    "loss of staff status": lambda browser: change(browser.login, is_staff=False),
    "loss of the permission": lambda browser: browser.login.user_permissions.clear(),
    "a new password": lambda browser: change_password(browser.login),
    "a new name": lambda browser: change(browser.login, username="samuel"),
    "expiry": lambda _: Session.objects.update(expire_date=timezone.now() - timedelta(seconds=1)),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_staff_token_ends_with_its_login(log_in, ending):
    browser = log_in("sam")
    token = browser.token()
    assert token.get(AGENTS).status_code == 200
    ENDINGS[ending](browser)
    assert refusal(token.try_chat()) == ENDED


def test_signing_out_leaves_another_browser_signed_in(log_in, server_url):
    first, second = log_in("sam"), Browser(server_url)
    second.submit("/admin/login/", username="sam", password="password")
    token = second.token()
    first.press("/sign-out")
    assert token.get(AGENTS).status_code == 200


def test_another_site_cannot_sign_a_user_out(log_in):
    assert log_in("sam").post("/sign-out").status_code == 403


def test_a_token_with_neither_key_nor_login_is_refused(client, tenant):
    token, _ = tokens.issue(user_named(tenant.pk, "admin:sam"), key_id=None, seconds=60)
    assert refusal(Client(client.base_url, token).get(AGENTS)) == ENDED


def test_a_staff_token_does_not_reveal_the_session_key(log_in):
    browser = log_in("sam")
    token, session_key = browser.token().key, browser.cookies["sessionid"]
    assert session_key not in token
    assert session_key not in b64_decode(token.split(".")[3].encode()).decode()


def test_a_staff_token_names_its_stranger_with_no_query(log_in, django_assert_num_queries):
    token = log_in("sam").token().key
    with django_assert_num_queries(0):
        stranger = tokens.stranger_with(token)
    assert stranger == tokens.caller_with_token(token).stranger != ""


def test_a_token_from_a_key_is_checked_in_one_query(client, statements):
    token = client.with_token()
    statements.clear()
    token.get(f"{AGENTS}/nothing")
    assert len(statements) == 2  # The other looks for the agent.


def test_a_staff_token_reaches_closed_agents_of_the_default_tenant_only(
    log_in, make_agent, other_tenant
):
    make_agent("closed", public=False)
    make_agent("foreign", tenant=ApiKey.objects.get(tenant__name="other").tenant)
    token = log_in("sam").token()
    assert token.chat(agent="closed")["answer"] == "re: Q"
    assert "closed" in agent_ids(token)
    assert refusal(token.try_chat(agent="foreign")) == (404, "agent_not_found")


def test_a_staff_token_is_a_strangers_in_all_else(log_in):
    token = log_in("sam").token()
    assert "configs" not in token.get(f"{AGENTS}/test").json()
    assert refusal(token.post("/api/v1/tokens", json={"user": "a"})) == (403, "key_required")


def test_long_staff_names_that_begin_alike_do_not_share_chats(log_in):
    first, second = (log_in("s" * 149 + last).token() for last in "12")
    first.chat()
    assert second.get("/api/v1/sessions").json()["results"] == []


def test_a_staff_login_keeps_the_chats_stored_under_its_name(log_in, client):
    client.as_user("admin:sam").chat(session="s")
    assert log_in("sam").token().get("/api/v1/sessions/s").status_code == 200


def test_a_keys_holder_reaches_more_agents_than_a_token_could_name(client, make_agent):
    for number in range(60):
        make_agent(f"{number:0>100}", public=False)
    assert agent_ids(key_token(client)) == agent_ids(client)


def test_a_keys_holder_reaches_no_other_tenants_agents(client, other_tenant):
    assert agent_ids(key_token(other_tenant)) == ["test"]


def test_the_token_of_a_keys_holder_ends_with_the_key(client):
    token = key_token(client)
    ApiKey.objects.update(active=False)
    assert refusal(token.get(AGENTS)) == ENDED


def test_a_user_token_cannot_be_traded_for_one_with_all_agents(client):
    response = client.with_token().post("/key-token", json={"user": "ann"})
    assert refusal(response) == (401, "invalid_key")


@pytest.mark.parametrize(
    "body", [b"", b"[]", b'{"user": ""}', b'{"user": "a "}', b'{"user": "\xff"}']
)
def test_a_bad_name_to_chat_as_is_refused(client, body):
    assert refusal(client.post("/key-token", content=body)) == (400, "invalid_request")
