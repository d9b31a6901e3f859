"""Every route of every protocol, as each kind of stranger. A route that is not here fails."""

import json
import re

import pytest
from django.urls import URLResolver, get_resolver

from chats.models import ChatHisInfo, ChatInfo
from sessions.models import SessionInfo
from tests.support.client import Client

# Who may call it at all, and whose row its arguments name.
OPEN, OPERATOR = "open", "needs the default tenant's key"
USERS, USERS_ROW = "a token will do", "a token will do; names a user's row"
KEYS, KEYS_ROW = "needs a key", "needs a key; names a user's row"
TENANT_READ, TENANT_WRITE = (
    "a token will do; names a tenant's row",
    "needs a key; names a tenant's row",
)
ASK = {"agent": "echo", "content": "Q", "session": "{session}", "id": "{chat}"}
ROUND = {"sessionId": "{session}", "requestContent": "Q", "responseContent": "A"}

ROUTES = {
    "GET health": (OPEN,),
    "GET health/ready": (OPEN,),
    "GET metrics": (OPERATOR,),
    "GET api/schema": (OPEN,),
    "POST ai-model-hub/ai/stream/chat": (USERS, ASK),
    "POST ai-model-hub/ai/stream/chat/flow": (USERS, ASK),
    "POST ai-model-hub/ai/sse/chat": (USERS, ASK),
    "POST ai-model-hub/agent/list": (USERS,),
    "GET ai-model-hub/agent/{agent}": (TENANT_READ,),
    "GET ai-model-hub/session/{session}": (USERS_ROW,),
    "GET ai-model-hub/chat/{chat}": (USERS_ROW,),
    "GET ai-model-hub/chathis/{earlier}": (USERS_ROW,),
    "POST sessionCallback": (KEYS, ROUND),
    "GET historyList": (KEYS,),
    "GET sessionHistory?sessionId={session}": (KEYS,),
    "GET historyMessages?sessionId={session}": (KEYS,),
    "POST deleteMessages": (KEYS, {"ids": ["{chat}"]}),
    "POST deleteSession": (KEYS, {"sessionId": "{session}"}),
    "POST api/v1/chats": (USERS, ASK),
    "GET api/v1/chats/{chat}": (USERS_ROW,),
    "DELETE api/v1/chats/{chat}": (USERS_ROW,),
    "GET api/v1/chats/{chat}/events": (USERS_ROW,),
    "POST api/v1/chats/{chat}/stop": (USERS_ROW,),
    "POST api/v1/chats/{chat}/regenerate": (USERS_ROW,),
    "GET api/v1/chats/{chat}/versions": (USERS_ROW,),
    "POST api/v1/chats/{chat}/versions/1/restore": (USERS_ROW,),
    "PUT api/v1/chats/{chat}/feedback": (USERS_ROW, {"rating": "up"}),
    "GET api/v1/chats/{chat}/receipt": (KEYS_ROW,),
    "GET api/v1/sessions": (USERS,),
    "POST api/v1/sessions": (USERS, {"id": "{session}"}),
    "GET api/v1/sessions/{session}": (USERS_ROW,),
    "PATCH api/v1/sessions/{session}": (USERS_ROW, {"name": "taken"}),
    "DELETE api/v1/sessions/{session}": (USERS_ROW,),
    "GET api/v1/sessions/{session}/chats": (USERS_ROW,),
    "POST api/v1/sessions/{session}/fork": (USERS_ROW,),
    "GET api/v1/sessions/{session}/export": (USERS_ROW,),
    "GET api/v1/search?q=private": (USERS,),
    "POST api/v1/markdown": (USERS, {"texts": []}),
    "GET api/v1/agents": (USERS,),
    "POST api/v1/agents": (KEYS,),
    "GET api/v1/agents/{agent}": (TENANT_READ,),
    "PATCH api/v1/agents/{agent}": (TENANT_WRITE,),
    "DELETE api/v1/agents/{agent}": (TENANT_WRITE,),
    "POST ai-model-hub/ai/stream/chat/flow/analyze_webpage_jsoup": (USERS, ASK),
    "POST api/v1/files": (USERS,),
    "GET api/v1/files/{file}": (USERS_ROW,),
    "DELETE api/v1/files/{file}": (USERS_ROW,),
    "GET api/v1/knowledge-bases": (KEYS,),
    "POST api/v1/knowledge-bases": (KEYS,),
    "GET api/v1/knowledge-bases/{base}": (TENANT_WRITE,),
    "DELETE api/v1/knowledge-bases/{base}": (TENANT_WRITE,),
    "GET api/v1/knowledge-bases/{base}/documents": (TENANT_WRITE,),
    "POST api/v1/knowledge-bases/{base}/documents": (TENANT_WRITE,),
    "GET api/v1/knowledge-bases/{base}/documents/{document}": (TENANT_WRITE,),
    "DELETE api/v1/knowledge-bases/{base}/documents/{document}": (TENANT_WRITE,),
    "POST api/v1/knowledge-bases/{base}/search": (TENANT_WRITE, {"query": "private"}),
    "GET api/v1/usage": (KEYS,),
    "GET v1/models": (USERS,),
    "GET v1/models/{agent}": (TENANT_READ,),
    "POST v1/chat/completions": (
        USERS,
        {"model": "echo", "messages": [{"role": "user", "content": "Q"}]},
    ),
    "POST v1/responses": (
        USERS_ROW,
        {"model": "echo", "input": "Q", "previous_response_id": "resp_{run}"},
    ),
    "GET v1/responses/resp_{run}": (USERS_ROW,),
    "DELETE v1/responses/resp_{run}": (USERS_ROW,),
    "POST v1/responses/resp_{run}/cancel": (USERS_ROW,),
    "GET v1/responses/resp_{run}/input_items": (USERS_ROW,),
    "POST v1/conversations": (USERS,),
    "GET v1/conversations/{session}": (USERS_ROW,),
    "POST v1/conversations/{session}": (USERS_ROW,),
    "DELETE v1/conversations/{session}": (USERS_ROW,),
    "GET v1/conversations/{session}/items": (USERS_ROW,),
    "POST v1/conversations/{session}/items": (USERS_ROW,),
    "GET v1/conversations/{session}/items/msg_{chat}": (USERS_ROW,),
    "DELETE v1/conversations/{session}/items/msg_{chat}": (USERS_ROW,),
    "POST vercel/echo/chat": (
        USERS,
        {
            "id": "{session}",
            "messages": [
                {"id": "{chat}", "role": "user", "parts": [{"type": "text", "text": "Q"}]}
            ],
        },
    ),
    "GET vercel/echo/chat/{session}/stream": (USERS,),
    "GET vercel/echo/chat/{session}/messages": (USERS,),
    "POST vercel/echo/chat/{session}/stop": (USERS_ROW,),
    "POST api/v1/tokens": (KEYS, {"user": "someone"}),
    "GET api/v1/users/{user}/export": (TENANT_WRITE,),
    "DELETE api/v1/users/{user}": (TENANT_WRITE,),
}


def test_every_route_is_listed():
    def routes(resolver):
        for entry in resolver.url_patterns:
            yield from routes(entry) if isinstance(entry, URLResolver) else [entry.callback]

    def methods(view):
        names = ("get", "post", "put", "patch", "delete")
        return (
            [name for name in names if hasattr(view.cls, name)] if hasattr(view, "cls") else ["get"]
        )

    resolver = get_resolver("hub.api.urls")
    served = {
        (m.upper(), view)
        for view in routes(resolver)
        for m in methods(view)
        if view.__name__ != "no_such_route"
    }
    listed = (re.sub(r"[{}]|\?.*", "", route).split() for route in ROUTES)
    assert served == {(method, resolver.resolve(f"/{path}").func) for method, path in listed}


@pytest.fixture
def owned(client, make_agent, queued):
    base = client.post("/api/v1/knowledge-bases", json={"name": "ours"}).json()["id"]
    document = client.upload(
        "a.txt", "private", f"/api/v1/knowledge-bases/{base}/documents"
    ).json()["id"]
    make_agent("ours", system_prompt="private")
    owner = client.as_user("owner")
    for _ in range(2):
        owner.ask("private", agent="ours", session="s", id="c")
    return {
        "session": "s",
        "chat": "c",
        "earlier": ChatHisInfo.objects.get().chat_his_id,
        "agent": "ours",
        "user": "owner",
        "base": base,
        "document": document,
        "file": owner.upload("a.txt", "private").json()["id"],
        "run": ChatInfo.objects.get().run_id,
    }


def send(caller, route, names):
    def fill(text):
        return re.sub(r"\{(\w+)\}", lambda found: names.get(found[1], "missing"), text)

    (method, path), (_, *body) = route.split(), ROUTES[route]
    content = fill(json.dumps(body[0])) if body else None
    return caller.request(
        method, f"/{fill(path)}", content=content, headers={"Content-Type": "application/json"}
    )


def owners_rows():
    return [
        list(m.objects.filter(user__name="owner").values())
        for m in (SessionInfo, ChatInfo, ChatHisInfo)
    ]


@pytest.mark.parametrize("who", ["another user", "another tenant", "a user token", "no one"])
def test_a_stranger_learns_and_changes_nothing(
    client, other_tenant, server_url, owned, who, settings
):
    caller = {
        "another user": client.as_user("stranger"),
        "another tenant": other_tenant.as_user("stranger"),
        "a user token": client.with_token("stranger"),
        "no one": Client(server_url),
    }[who]
    before = owners_rows()
    # The rows first: later routes give another tenant rows of its own with the same ids.
    for route in sorted(ROUTES, key=lambda route: "row" not in ROUTES[route][0]):
        kind = ROUTES[route][0]
        if who == "another user" and "tenant's row" in kind:
            continue  # a key is for the whole tenant
        response = send(caller, route, owned)
        if kind == OPEN:
            assert response.status_code == 200, route
        elif who == "no one" or (kind == OPERATOR and who != "another user"):
            assert response.status_code == 401, route
        elif who == "a user token" and kind.startswith(KEYS):
            assert response.status_code == 403, route
        elif "user's row" in kind or ("tenant's row" in kind and who == "another tenant"):
            assert (response.status_code, response.text) == (404, send(caller, route, {}).text), (
                route
            )
        else:
            assert response.status_code not in (401, 403, 500), route
        if (who, route) != ("another user", "GET api/v1/agents"):
            assert "private" not in response.text, route
    assert owners_rows() == before


def test_anonymous_opens_the_originals_routes_and_no_others(server_url, owned, settings):
    settings.HUB_ALLOW_ANONYMOUS = True
    for route, (kind, *_) in ROUTES.items():
        is_open = kind == OPEN or "ai-model-hub" in route
        assert (send(Client(server_url), route, owned).status_code != 401) == is_open, route
