import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from chats.models import ChatInfo
from sessions.models import SessionInfo
from tests.support.client import ASK, CHATS, Answer, refusal


@pytest.mark.parametrize("session", ["", "s"])
def test_one_key_is_one_turn_running_or_ended(client, vendor, session):
    vendor.will(go := threading.Event(), "A")
    with ThreadPoolExecutor(10) as threads:
        chats = set(threads.map(lambda _: client.begin(key="k", session=session), range(10)))
    go.set()
    ended = [client.chat(key="k", session=session) for _ in range(2)]

    assert chats == {f"{CHATS}/{chat['id']}" for chat in ended}
    assert (ended[0]["answer"], len(vendor.calls), SessionInfo.objects.count()) == ("A", 1, 1)


def test_another_body_is_refused_and_another_user_is_apart(client):
    first = client.chat("Q", key="k")
    assert refusal(client.try_chat("other", key="k")) == (422, "idempotency_key_reused")
    assert client.as_user("bob").chat("Q", key="k")["id"] != first["id"]
    client.delete(f"{CHATS}/{first['id']}")
    assert refusal(client.try_chat("Q", key="k")) == (404, "chat_not_found")


def test_the_originals_protocol_has_it_too(client, vendor):
    request = {
        "json": {"agent": "test", "content": "Q", "id": "c"},
        "headers": {"Idempotency-Key": "k"},
    }
    assert {Answer(client.post(ASK, **request)).text for _ in range(2)} == {"re: Q"}
    assert len(vendor.calls) == 1


def test_simultaneous_re_answers_lose_no_version(client):
    chat = f"{CHATS}/{client.chat('first')['id']}"

    def insist(number):
        for _ in range(500):
            if client.post(f"{chat}/regenerate", json={"content": str(number)}).is_success:
                return

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(insist, range(8)))
    versions = client.get(f"{chat}/versions").json()["results"]
    assert [each["version"] for each in versions] == list(range(1, 10))
    assert {each["answer"] for each in versions} == {f"re: {q}" for q in ["first", *range(8)]}


def test_past_the_limit_new_turns_are_refused_and_running_ones_go_on(client, vendor, settings):
    settings.HUB_MAX_RUNNING_TURNS = 2
    vendor.will(go := threading.Event(), "A", times=2)
    chats = [client.begin(key="k"), client.begin()]
    refused = client.try_chat()

    assert (*refusal(refused), refused.headers["Retry-After"]) == (503, "overloaded", "2")
    assert (client.begin(key="k"), ChatInfo.objects.count()) == (chats[0], 2)
    go.set()
    assert [client.events(chat)[-1].name for chat in chats] == ["completed"] * 2
    assert client.chat()["state"] == "completed"


def test_a_repeated_regenerate_is_the_same_request_after_an_edit(client):
    again, key = f"{CHATS}/{client.chat()['id']}/regenerate", {"Idempotency-Key": "k"}
    first = client.post(again, headers=key).json()
    client.post(again, json={"content": "edited"})
    assert client.post(again, headers=key).json()["version"] == first["version"] == 2
