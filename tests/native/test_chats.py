import threading

import pytest

from chats.models import ChatHisInfo, ChatInfo
from hub.usage.models import UsageEntry
from tests.support.client import CHATS, events_of, read_until, refusal, text_of
from tests.support.fake_vendor import CLOSE, Refuse, Think
from tests.support.processes import wait_for


def test_send_and_get(client, vendor):
    vendor.will(Think("hm"), "A")
    chat = client.chat("Q", session="s", node="n")

    assert client.get(f"{CHATS}/{chat['id']}").json() == chat
    assert {key: chat[key] for key in chat if key not in ("id", "created", "usage")} == {
        **{"session": "s", "node": "n", "question": "Q", "answer": "A", "reasoning": "hm"},
        **{"state": "completed", "finish_reason": "stop", "error": None, "re_answer": None},
        **{"agent": "test", "vendor": "chatgpt", "model": "test-model"},
        **{
            "version": 1,
            "versions": 1,
            "current": True,
            "feedback": None,
            "tool_calls": [],
            "parts": [{"type": "reasoning", "text": "hm"}, {"type": "text", "text": "A"}],
            "sources": [],
            "attachments": [],
            "url": None,
        },
    }
    assert (chat["usage"]["input_tokens"], chat["usage"]["estimated"]) == (11, False)


def test_a_stream_has_one_first_and_one_last_event(client, vendor):
    vendor.will(Think("hm"), "a", "b", CLOSE)
    events = list(events_of(client.try_chat(stream=True)))

    assert [name for name in (e.name for e in events) if name != "delta"] == [
        "started",
        "reasoning",
        "failed",
    ]
    assert text_of(events) == events[-1].data["answer"] == "ab"
    assert events[-1].data["error"]["code"] == "bad_stream"
    assert events[0].data == {key: events[-1].data[key] for key in ("id", "session")}
    assert len({event.id for event in events}) == len(events)


def test_nodes_run_side_by_side_with_their_own_context(client, vendor):
    vendor.will(go := threading.Event(), "A")
    client.begin("in one", session="s", node="one")
    wait_for(lambda: vendor.calls)
    client.chat("in two", session="s", node="two")
    go.set()
    assert vendor.last.texts == ["in two"]


class TestResume:
    def test_in_a_pause_with_no_gap_and_no_repeat(self, client, vendor):
        vendor.will(Think("hm"), "a😀", pause := threading.Event(), "b", "c")
        chat = client.begin()
        with client.listen(chat) as events:
            first = read_until(events, "a😀")
        with client.listen(chat) as newcomer, client.listen(chat, first[-1].id) as resumed:
            replayed = read_until(newcomer, "a😀")
            pause.set()
            rest = list(resumed)
            assert text_of([*replayed, *newcomer]) == text_of(first + rest) == "a😀bc"
        assert {event.name for event in rest} == {"delta", "completed"}

    def test_from_every_event_of_an_ended_turn_even_after_a_re_answer(self, client, vendor):
        vendor.will(Think("x"), 0.1, "a", 0.1, "b", 0.1, "c")
        live = list(events_of(client.try_chat(stream=True)))
        chat = f"{CHATS}/{live[0].data['id']}"
        client.post(f"{chat}/regenerate")

        for seen in range(1, len(live)):
            events = live[:seen] + client.events(chat, live[seen - 1].id)
            assert (text_of(events), text_of(events, "reasoning")) == ("abc", "x")
        assert text_of(client.events(chat)) == "re: Q"

    def test_only_with_this_chats_own_ids(self, client):
        mine, other = client.begin(), client.as_user("bob")
        for event_id in ("5", other.events(other.begin())[0].id):
            response = client.get(f"{mine}/events", headers={"Last-Event-ID": event_id})
            assert refusal(response) == (400, "invalid_request")

    def test_a_round_that_no_run_made(self, history):
        events = history.client.events(f"{CHATS}/{history.write('Q', 'written')}")
        assert (text_of(events), events[-1].name) == ("written", "completed")

    def test_a_stalled_listener_holds_back_nobody(self, client, vendor):
        vendor.will(go := threading.Event(), *["\x01" * 50_000] * 40)  # six bytes each as JSON
        chat = client.begin()
        with client.listen(chat) as stalled:
            go.set()
            assert len(text_of(client.events(chat))) == len(text_of(stalled)) == 2_000_000

    def test_a_silent_stream_is_kept_open(self, client, vendor, monkeypatch):
        monkeypatch.setattr("chats.pipeline.feed.KEEP_ALIVE_SECONDS", 0.05)
        vendor.will(0.3, "A")
        assert b"\n: keep-alive\n\n" in client.try_chat(stream=True).content


class TestStop:
    @pytest.mark.parametrize("wire", ["chatgpt", "ollama"])
    @pytest.mark.parametrize("text", ["", "so far"])
    def test_it_closes_the_vendors_connection_and_counts_usage(
        self, client, vendor, make_agent, wire, text
    ):
        make_agent(vendor=wire)
        vendor.will(*filter(None, [text]), 600)
        chat = client.begin(session="s")
        with client.listen(chat) as events:
            read_until(events, text)
            wait_for(lambda: vendor.calls)
            stopped = client.post(f"{chat}/stop").json()
            assert list(events)[-1].name == "stopped"

        wait_for(lambda: vendor.last.closed_at, 2)
        assert (stopped["state"], stopped["answer"], stopped["usage"]["estimated"]) == (
            "stopped",
            text,
            True,
        )
        client.chat("next", session="s")
        assert vendor.last.texts == (["Q", text, "next"] if text else ["next"])

    def test_after_the_end_it_changes_nothing(self, client):
        chat = client.chat()
        assert client.post(f"{CHATS}/{chat['id']}/stop").json() == chat

    def test_during_a_backoff(self, client, vendor):
        vendor.will(Refuse(429, "slow down", {"Retry-After": "15"}))
        chat = client.begin()
        wait_for(lambda: vendor.calls and vendor.last.closed_at)
        assert (client.post(f"{chat}/stop").json()["state"], len(vendor.calls)) == ("stopped", 1)

    def test_deleting_the_session_stops_its_turn_for_good(self, history, vendor):
        client = history.client
        vendor.will("a", 600)
        with client.listen(chat := client.begin(session="s")) as events:
            read_until(events, "a")
            history.post("/deleteSession", sessionId="s")
            assert list(events)[-1].name == "stopped"
        assert (client.get(chat).status_code, history.messages()) == (404, [])
        assert client.get("/ai-model-hub/session/s").status_code == 404
        assert UsageEntry.objects.count() == 1


class TestVersions:
    def answers(self, client, chat):
        results = client.get(f"{chat}/versions").json()["results"]
        return [(each["version"], each["answer"], each["current"]) for each in results]

    def test_regenerate_edit_and_restore(self, client, vendor):
        vendor.will("one")
        vendor.will("two")
        chat = f"{CHATS}/{client.chat('Q', session='s')['id']}"
        assert client.post(f"{chat}/regenerate", json={"agent": "3"}).json()["model"] == "qwen-max"
        client.post(f"{chat}/regenerate", json={"content": "edit"})
        assert self.answers(client, chat) == [
            (1, "one", False),
            (2, "two", False),
            (3, "re: edit", True),
        ]

        restored = client.post(f"{chat}/versions/2/restore").json()
        assert (restored["question"], restored["model"], restored["versions"]) == (
            "Q",
            "qwen-max",
            3,
        )
        assert text_of(client.events(chat)) == "two"
        client.chat("next", session="s")
        assert vendor.last.texts == ["Q", "two", "next"]
        client.post(f"{chat}/regenerate")
        assert [version for version, *_ in self.answers(client, chat)] == [1, 2, 3, 4]
        assert refusal(client.post(f"{chat}/versions/9/restore")) == (404, "version_not_found")

    def test_a_running_or_stopped_re_answer_leaves_the_good_one(self, client, vendor):
        chat = f"{CHATS}/{client.chat()['id']}"
        vendor.will("half", 600)
        client.post(f"{chat}/regenerate", json={"background": True})
        with client.listen(chat) as events:
            read_until(events, "half")
        assert refusal(client.post(f"{chat}/versions/1/restore")) == (409, "session_busy")
        assert client.get(chat).json()["re_answer"]["state"] == "running"
        assert client.post(f"{chat}/stop").json()["current"] is False

        now = client.get(chat).json()
        assert (now["state"], now["answer"], now["re_answer"]["answer"]) == (
            "completed",
            "re: Q",
            "half",
        )
        assert self.answers(client, chat) == [(1, "re: Q", True)]

    def test_delete(self, client):
        chat = f"{CHATS}/{client.chat()['id']}"
        client.post(f"{chat}/regenerate")
        assert client.delete(chat).status_code == 204
        assert refusal(client.post(f"{chat}/regenerate")) == (404, "chat_not_found")
        assert (ChatInfo.objects.get().status, ChatHisInfo.objects.get().status) == (1, 1)


def test_a_fault_while_waiting_for_the_answer_has_the_usual_shape(client, monkeypatch):
    monkeypatch.setattr("hub.api.native.chats.outcome_json", None)
    assert refusal(client.try_chat()) == (500, "internal_error")
