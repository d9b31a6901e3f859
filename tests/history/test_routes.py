import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from chats.models import ChatHisInfo, ChatInfo
from sessions.models import SessionInfo
from tests.support.client import Client, History

PICTURE = {
    "role": "user",
    "zebra": 10**30,
    "content": [
        {"type": "text", "text": "这是什么"},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA", "detail": None}},
    ],
}


def test_a_written_round_is_context_and_a_turn_is_history(history, vendor):
    history.write("Q1", "A1")
    history.write("elsewhere", node="other")
    assert SessionInfo.objects.get().agent_id == ""
    history.client.ask("Q2", session="s")

    assert vendor.last.texts == ["Q1", "A1", "Q2"]
    assert history.messages() == [
        {"role": "user", "content": "Q1"},
        {"role": "assistant", "content": "A1"},
        {"role": "user", "content": "Q2"},
        {"role": "assistant", "content": "re: Q2"},
    ]


def test_content_comes_back_as_written_and_flat_for_prompts(history, vendor):
    system, reply = (
        {"role": "system", "content": "Be brief."},
        {"content": "猫", "role": "assistant"},
    )
    history.write([system, PICTURE], reply)

    assert json.dumps(history.messages(route="/sessionHistory")) == json.dumps(
        [system, PICTURE, reply]
    )
    assert history.messages() == [system, {"role": "user", "content": "这是什么"}, reply]
    history.client.ask("Q", session="s")
    assert vendor.last.texts == ["这是什么", "猫", "Q"]


def test_a_picture_alone_keeps_its_place_and_may_be_large(history):
    image = {"type": "image_url", "image_url": {"url": "data:," + "A" * 5 * 2**20}}
    history.write({"role": "user", "content": [image]})
    assert history.questions() == ["[image_url]"]
    assert history.questions(route="/sessionHistory") == [[image]]


def test_a_re_answer_moves_what_was_written_to_the_earlier_answer(history):
    chat = history.write(PICTURE, {"role": "assistant", "content": "old"})
    history.client.ask("new", id=chat)
    assert [m["content"] for m in history.messages(route="/sessionHistory")] == ["new", "re: new"]
    assert json.loads(ChatHisInfo.objects.get().request_content) == PICTURE


def test_the_last_ten_rounds_or_all_of_them(history):
    questions = [f"Q{n}" for n in range(205)]
    for question in questions:
        history.write(question, "A" * 2000)
    assert history.questions() == questions[-10:]
    assert history.questions(route="/sessionHistory") == questions
    assert history.messages("nothing") == history.messages("s", "empty", "/sessionHistory") == []


def test_the_list_is_paged_newest_first(history):
    ids = [history.write(f"Q{n}", session=f"s{n}", node="n", remark="r") for n in range(3)]
    page = history.get("/historyList", page=2, size=2)

    assert [row["id"] for row in history.get("/historyList")["list"]] == ids[::-1]
    assert page["total"] == 3
    assert page["list"][0].pop("createdAt").endswith("Z")
    row = {"id": ids[0], "sessionId": "s0", "nodeId": "n", "user": "Q0", "assistant": "A"}
    assert page["list"] == [{**row, "remark": "r", "creator": "ann"}]


def test_the_same_round_id_is_one_round_even_at_once(history):
    with ThreadPoolExecutor(8) as threads:
        ids = set(threads.map(lambda _: history.write("Q", roundId="r"), range(8)))
    assert (len(ids), ChatInfo.objects.count()) == (1, 1)
    assert history.write("Q", session="another", roundId="r") not in ids


def test_deletes_are_soft_and_reach_earlier_answers(history):
    secret, _ = history.write("secret"), history.write("kept")
    history.client.ask("secret", id=secret)
    history.write("in a node", node="n")

    assert history.post("/deleteMessages", ids=[secret, secret, "missing"]) == {"deleted": 1}
    assert (history.questions(), ChatHisInfo.objects.get().status) == (["kept"], 1)
    assert SessionInfo.objects.get().session_name == "kept"
    assert history.post("/deleteSession", sessionId="s") == {"deleted": 2}
    assert history.post("/deleteSession", sessionId="s") == {"deleted": 0}
    assert history.messages("s", "n") == history.get("/historyList")["list"] == []
    assert ChatInfo.objects.filter(status=1).count() == 3
    history.write("again")
    assert history.questions() == ["again"]


@pytest.mark.parametrize("who", ["another user", "another tenant"])
def test_a_stranger_reads_and_deletes_nothing(history, client, other_tenant, who):
    stranger = History(client, "bob") if who == "another user" else History(other_tenant, "ann")
    theirs, own = history.write("private"), stranger.write("own", session="own")

    assert stranger.messages() == stranger.messages(route="/sessionHistory") == []
    assert stranger.get("/historyList")["total"] == 1
    assert stranger.post("/deleteMessages", ids=[theirs, own]) == {"deleted": 1}
    assert stranger.post("/deleteSession", sessionId="s") == {"deleted": 0}
    stranger.client.post("/sessionCallback", json=ROUND)
    assert history.questions() == ["private"]


ROUND = {"sessionId": "s", "requestContent": "Q", "responseContent": "A"}


@pytest.mark.parametrize(
    ("route", "given", "field"),
    [
        ("/sessionCallback", {**ROUND, "sessionId": ""}, "sessionId"),
        ("/sessionCallback", {**ROUND, "nodeId": "n" * 128}, "nodeId"),
        ("/sessionCallback", {**ROUND, "remark": "r" * 501}, "remark"),
        ("/sessionCallback", {**ROUND, "requestContent": " "}, "requestContent"),
        ("/sessionCallback", {**ROUND, "requestContent": "x" * 200_001}, "requestContent"),
        ("/sessionCallback", {**ROUND, "requestContent": [{"content": "Q"}]}, "requestContent"),
        ("/sessionCallback", {**ROUND, "responseContent": None}, "responseContent"),
        (
            "/sessionCallback",
            {**ROUND, "responseContent": {"role": "a", "content": [1]}},
            "responseContent",
        ),
        ("/deleteMessages", {"ids": []}, "ids"),
        ("/deleteMessages", {"ids": ["a"] * 201}, "ids"),
        ("/deleteSession", {}, "sessionId"),
        ("/historyMessages", {}, "sessionId"),
        ("/historyList", {"page": 0}, "page"),
        ("/historyList", {"size": 201}, "size"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_names_the_field(history, route, given, field):
    send = history.client
    response = send.get(route, params=given) if "history" in route else send.post(route, json=given)
    assert response.status_code == response.json()["code"] in (400, 413)
    assert response.json()["message"].startswith(field)
    assert not SessionInfo.objects.exists()


def test_both_headers_are_required_and_bearer_is_not(client, server_url, settings):
    settings.HUB_ALLOW_ANONYMOUS = True
    bare = Client(server_url, user="ann")
    assert bare.get("/historyList").status_code == 401
    assert bare.get("/historyList", headers={"Authorization": client.key}).status_code == 200
    assert "X-User" in client.get("/historyList").json()["message"]


def test_writes_to_another_node_never_make_a_turn_start_over(history, monkeypatch):
    history.write("Q1")
    writes = []
    monkeypatch.setattr(
        "chats.steps.run_before", lambda _: writes.append(history.write("x", node="log"))
    )
    assert (history.client.ask(session="s").error, len(writes)) == (None, 1)
