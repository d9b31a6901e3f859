import threading

import pytest
from django.utils import timezone

from sessions.models import SessionInfo
from tests.support.client import CHATS, History, refusal
from tests.support.fake_vendor import CLOSE, Think

SESSIONS = "/api/v1/sessions"


def pages(client, url, between=lambda: None):
    rows = []
    while url:
        page = client.get(url).json()
        rows, url = rows + page["results"], page["next"]
        between()
    return rows


def ids(client, query=""):
    return [session["id"] for session in pages(client, f"{SESSIONS}?limit=2&{query}")]


def test_most_recently_active_first_then_pin_archive_rename_delete(client):
    for session in "abcda":
        client.chat(session=session)
    assert ids(client) == list("adcb")
    assert (
        client.patch(f"{SESSIONS}/b", json={"pinned": True, "name": "Mine"}).json()["name"]
        == "Mine"
    )
    client.patch(f"{SESSIONS}/c", json={"archived": True})
    client.delete(f"{SESSIONS}/d")
    assert (ids(client), ids(client, "pinned=true"), ids(client, "archived=true")) == (
        ["a", "b"],
        ["b"],
        ["c"],
    )


def test_sessions_of_the_same_moment_are_each_listed_once(client):
    for session in "abcde":
        client.post(SESSIONS, json={"id": session})
    SessionInfo.objects.update(updated=timezone.now())
    assert ids(client) == list("edcba")
    assert refusal(client.post(SESSIONS, json={"id": "a"})) == (409, "session_id_taken")


def test_an_empty_session_takes_its_agent_and_keeps_a_given_name(client):
    client.post(SESSIONS, json={"id": "named", "agent": "3", "name": "Mine"})
    client.post(SESSIONS, json={"id": "unnamed"})
    assert client.chat(agent=None, session="named")["agent"] == "3"
    client.chat("First", session="unnamed")
    assert [session["name"] for session in pages(client, SESSIONS)] == ["First", "Mine"]


def test_pages_of_chats_are_stable_while_new_ones_arrive(history):
    written = [history.write(f"Q{n}") for n in range(7)]
    chats = pages(history.client, f"{SESSIONS}/s/chats?limit=3", lambda: history.write("new"))
    assert [chat["id"] for chat in chats] == written[::-1]
    in_node = history.write("Q", node="n")
    assert [chat["id"] for chat in pages(history.client, f"{SESSIONS}/s/chats?node=n")] == [in_node]


@pytest.mark.parametrize(
    "route", [SESSIONS, f"{SESSIONS}/s0/chats", "/api/v1/search?q=Q", "/api/v1/agents"]
)
def test_a_longer_page_takes_no_more_queries(client, vendor, statements, make_agent, route):
    counts = []
    for number in range(6):
        chat = client.chat(session="s0")
        vendor.will("half", CLOSE)
        client.post(f"{CHATS}/{chat['id']}/regenerate")
        client.chat(session=f"s{number}")
        make_agent(f"a{number}")
        statements.clear()
        client.get(route)
        counts.append(len(statements))
    assert len(set(counts)) == 1
    assert 0 < counts[0] <= 10


def test_a_fork_is_a_copy_that_goes_its_own_way(history, vendor):
    client, picture = history.client, {"role": "user", "content": [{"type": "image_url"}]}
    history.write(picture)
    vendor.will(Think("hm"), "A2")
    second = client.chat("Q2", session="s")
    client.chat("Q3", session="s")
    client.post(f"{SESSIONS}/s/fork", json={"chat": second["id"], "id": "copy"})
    client.delete(f"{SESSIONS}/s")

    assert pages(client, f"{SESSIONS}/copy/chats")[0]["reasoning"] == "hm"
    assert history.messages("copy", route="/sessionHistory")[0] == picture
    client.chat("other", session="copy")
    assert vendor.last.texts[2:] == ["Q2", "A2", "other"]


def test_a_fork_leaves_out_a_running_chat(client, vendor):
    vendor.will(go := threading.Event(), "A")
    client.begin(session="s")
    copy = client.post(f"{SESSIONS}/s/fork").json()["id"]
    go.set()
    assert pages(client, f"{SESSIONS}/{copy}/chats") == []


def test_export(client, vendor):
    vendor.will("```py\ncut", CLOSE)
    client.chat("# <b>``` one", session="s")
    client.post(
        f"{CHATS}/{client.chat('two', session='s')['id']}/regenerate", json={"content": "三"}
    )

    chats = client.get(f"{SESSIONS}/s/export").json()["chats"]
    assert [(c["answer"], [o["answer"] for o in c["other_answers"]]) for c in chats] == [
        ("```py\ncut", []),
        ("re: 三", ["re: two"]),
    ]
    text = client.get(f"{SESSIONS}/s/export?format=markdown").text
    blocks = client.post("/api/v1/markdown", json={"texts": [text]}).json()["results"][0]
    assert [block["html"][:4] for block in blocks] == [
        "<h1>",
        *["<h2>", "<pre"] * 3,
        "<h2>",
        "<p>r",
    ]


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("FOX", [2, 0]),
        ("fox éclair", [0]),
        ("狐狸", [1]),
        ("100%", [2]),
        ("_", []),
        ("f.x", []),
        ("😀", [1]),
        ("😁", []),
        ("(\\", []),
    ],
)
def test_search(history, client, words, found):
    rounds = [
        history.write("A fox", "ÉCLAIR"),
        history.write("那只狐狸跳了😀"),
        history.write("Foxes", "100%"),
    ]
    history.post("/deleteMessages", ids=[history.write(f"deleted {words}")])
    History(client, "bob").write(words, session="bobs")
    hits = history.client.get("/api/v1/search", params={"q": words}).json()["results"]
    assert [hit["id"] for hit in hits] == [rounds[n] for n in found]


def test_feedback_belongs_to_a_version(client):
    chat = f"{CHATS}/{client.chat()['id']}"
    given = {"rating": "down", "comment": "Wrong"}
    assert client.put(f"{chat}/feedback", json=given).json()["feedback"] == given
    assert client.post(f"{chat}/regenerate").json()["feedback"] is None
    assert client.post(f"{chat}/versions/1/restore").json()["feedback"] == given
    assert client.put(f"{chat}/feedback", json={"rating": None}).json()["feedback"] is None
