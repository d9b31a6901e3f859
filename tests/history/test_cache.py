"""The cache never changes a result."""

import json
import signal
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from chats.models import ChatInfo
from chats.store import rounds as rounds
from chats.store import rounds_cache
from hub.base import redis
from sessions.models import SessionInfo
from tests.support.processes import wait_for

KEY = "session:history:1:s:"


def cached(cache, key=KEY):
    return [json.loads(member)["question"] for member in cache.zrange(key, 0, -1)]


@pytest.fixture
def database_reads(monkeypatch):
    reads, read = [], rounds._from_database
    monkeypatch.setattr(rounds, "_from_database", lambda *a, **k: reads.append(a) or read(*a, **k))
    return reads


@contextmanager
def hanging(server):
    server.signal(signal.SIGSTOP)
    yield
    server.signal(signal.SIGCONT)
    wait_for(redis.available)


def test_its_shape(history, cache):
    for n in range(12):
        history.write(f"Q{n}", node="n")
    (_, score), created = (
        cache.zrange(f"{KEY}n", -1, -1, withscores=True)[0],
        ChatInfo.objects.last().created,
    )

    assert cached(cache, f"{KEY}n") == [f"Q{n}" for n in range(2, 12)]
    assert score == int(created.timestamp() * 1000)
    assert 1790 < cache.ttl(f"{KEY}n") <= 1800


def test_reads_and_turns_are_served_from_it_whatever_other_nodes_do(
    history, cache, vendor, database_reads
):
    history.write("Q1")
    history.write("other", node="n")
    database_reads.clear()
    history.client.ask("Q2", session="s")
    history.write("other", node="n")

    assert (history.questions(), vendor.last.texts) == (["Q1", "Q2"], ["Q1", "A", "Q2"])
    assert database_reads == []


def test_a_miss_reads_the_database_and_asks_once_for_a_refill(history, cache, queued):
    history.write("Q1")
    cache.flushall()
    assert history.questions() == history.questions() == ["Q1"]
    assert (cached(cache), len(queued)) == ([], 1)
    queued.run()
    assert cached(cache) == ["Q1"]


@pytest.mark.parametrize(
    "step", [timedelta(0), timedelta(seconds=-1)], ids=["same ms", "clock behind"]
)
def test_order_does_not_depend_on_the_clock(history, cache, monkeypatch, step):
    moments = (datetime(2027, 1, 1, tzinfo=UTC) + step * n for n in range(1000))
    monkeypatch.setattr(ChatInfo._meta.get_field("created"), "_get_default", lambda: next(moments))
    questions = list("zyxwvutsrqpo")
    for question in questions:
        history.write(question)
    assert ChatInfo.objects.last().created == datetime(2027, 1, 1, tzinfo=UTC) + step * 11
    assert cached(cache) == history.questions() == questions[-10:]


def test_identical_rounds_are_two(history, cache):
    history.write("same")
    history.write("same")
    assert cached(cache) == history.questions() == ["same", "same"]


def test_a_write_just_after_the_key_expired(history, cache):
    history.write("Q1")
    cache.delete(KEY)
    history.write("Q2")
    assert cached(cache) == history.questions() == ["Q1", "Q2"]


@pytest.mark.parametrize(("change", "after"), [("delete", ["Q2"]), ("re-answer", ["new", "Q2"])])
class TestARefillRacing:
    def change(self, history, change, chat):
        if change == "delete":
            history.post("/deleteMessages", ids=[chat])
        else:
            history.client.ask("new", id=chat)

    def test_that_has_read_but_not_written(self, history, cache, monkeypatch, change, after):
        first, _ = history.write("Q1"), history.write("Q2")
        racer, replace = (
            threading.Thread(target=self.change, args=(history, change, first)),
            rounds_cache.replace,
        )

        def slow_replace(*arguments):
            if threading.current_thread() is threading.main_thread():
                racer.start()
                racer.join(0.3)
            replace(*arguments)

        monkeypatch.setattr(rounds_cache, "replace", slow_replace)
        rounds.refill_cache(SessionInfo.objects.get().pk, "")
        racer.join()
        assert cached(cache) == history.questions() == after

    def test_whose_write_arrives_late(self, history, cache, change, after):
        first, _ = history.write("Q1"), history.write("Q2")
        stale = cache.dump(KEY)
        self.change(history, change, first)
        cache.restore(KEY, 0, stale, replace=True)
        assert history.questions() == after
        history.write("Q3")
        assert cached(cache) == history.questions() == [*after, "Q3"]


@pytest.mark.parametrize("route", ["/deleteMessages", "/deleteSession"])
def test_redis_away_during_a_delete(history, cache, redis_server, route):
    chat = history.write("secret")
    with hanging(redis_server):
        history.messages()
        history.post(route, ids=[chat], sessionId="s")
    assert (cached(cache), history.questions()) == (["secret"], [])
    history.write("next")
    assert history.questions() == ["next"]


def test_only_the_first_request_waits_on_a_redis_that_hangs(
    history, cache, redis_server, monkeypatch
):
    history.write("Q1")
    failures, report = [], redis.report_failure
    monkeypatch.setattr(
        redis, "report_failure", lambda error: failures.append(error) or report(error)
    )
    with hanging(redis_server):
        history.write("Q2")
        history.client.ask("Q3", session="s")
        assert history.questions() == ["Q1", "Q2", "Q3"]
    assert len(failures) == 1


def test_redis_down(history, cache, redis_server):
    history.write("Q1")
    redis_server.kill()
    history.write("Q2")
    assert history.questions() == ["Q1", "Q2"]
    redis_server.start()
    wait_for(redis.available)
    history.write("Q3")
    assert cached(cache) == ["Q1", "Q2", "Q3"]


def test_an_edit_and_a_delete_in_admin(history, cache, admin):
    history.write("Q1", {"role": "assistant", "content": "wrong"})
    history.write("Q2")
    first, second = (f"/admin/chats/chatinfo/{chat.pk}" for chat in ChatInfo.objects.order_by("id"))
    admin.submit(f"{first}/change/", question="Q1", answer="right")
    admin.submit(f"{second}/delete/", post="yes")

    for route in ("/historyMessages", "/sessionHistory"):
        assert [message["content"] for message in history.messages(route=route)] == ["Q1", "right"]
    admin.submit(
        f"/admin/hub_sessions/sessioninfo/{SessionInfo.objects.get().pk}/delete/", post="yes"
    )
    assert cached(cache) == history.messages() == []


def test_ids_with_colons_do_not_share_a_key(history, cache):
    places = [("a:b", "c"), ("a", "b:c"), ("a%3Ab", "c")]
    for session, node in places:
        history.write(f"{session} {node}", session=session, node=node)
    assert [history.questions(*place) for place in places] == [
        [" ".join(place)] for place in places
    ]
    assert len(cache.keys("session:history:*")) == 3


def test_more_rounds_than_it_holds(history, cache, vendor, make_agent, settings):
    questions = [f"Q{n}" for n in range(14)]
    for question in questions:
        history.write(question)
    make_agent(history_rounds=12)
    history.client.ask("last", session="s")
    assert vendor.last.texts[::2] == [*questions[-12:], "last"]
    settings.HUB_HISTORY_MAX_ROUNDS = 20
    assert history.questions() == [*questions, "last"]


def test_a_round_written_during_a_turn_comes_after_it(history, cache, vendor):
    vendor.will(go := threading.Event(), "A")
    with history.client.ask_streaming("turn", session="s") as response:
        history.write("written")
        go.set()
        response.read()
    assert cached(cache) == history.questions() == ["turn", "written"]
