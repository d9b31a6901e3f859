"""Real processes that are killed, paused and cut off."""

import signal
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from redis import Redis

from tests.support.client import Client, read_until, refusal, text_of
from tests.support.processes import Hub, wait_for

pytestmark = pytest.mark.standalone


@pytest.fixture
def pair(production):
    """Two server processes, and a client of each."""
    with production() as one, production() as two:
        yield one, Client(one.url, one.first_key), Client(two.url, one.first_key)


def test_listening_and_stopping_from_another_process(pair, vendor, redis_server):
    _, here, there = pair
    vendor.will("a", more := threading.Event(), "b", again := threading.Event(), "c", 600)
    chat = here.begin(agent="3")
    with there.listen(chat) as events:
        seen = read_until(events, "a")
        assert Redis.from_url(redis_server.url).keys("hub:turn:*")
        redis_server.kill()
        more.set()
        seen += read_until(events, "b")  # from the checkpoint
        redis_server.start()
    again.set()
    with there.listen(chat, seen[-1].id) as events:
        read_until(events, "c")
        assert there.post(f"{chat}/stop").json()["answer"] == "abc"
        assert [event.name for event in events] == ["stopped"]
    wait_for(lambda: vendor.last.closed_at, 2)

    redis_server.kill()
    vendor.will(600)
    assert there.post(f"{here.begin(agent='3')}/stop").json()["state"] == "stopped"


def test_of_fifty_sends_at_once_one_runs(pair, vendor, sql):
    vendor.will(go := threading.Event(), "A")

    def send(number):
        return pair[1 + number % 2].try_chat(agent="3", session="s", background=True).status_code

    with ThreadPoolExecutor(50) as threads:
        assert Counter(threads.map(send, range(50))) == {202: 1, 409: 49}
    go.set()
    assert sql("SELECT COUNT(*) FROM chat_info") == [(1,)]


def test_a_paused_process_is_taken_for_dead_and_cannot_overwrite(pair, vendor):
    paused, here, there = pair
    vendor.will("kept", late := threading.Event(), " late")
    chat = here.begin("Q", agent="3", session="s")
    with here.listen(chat) as its_own, there.listen(chat) as events:
        wait_for(lambda: there.get(chat).json()["answer"] == "kept", 6)
        paused.signal(signal.SIGSTOP)
        late.set()
        last = list(events)[-1]
        assert (last.name, last.data["question"], last.data["answer"]) == (
            "interrupted",
            "Q",
            "kept",
        )
        there.post(f"{chat}/regenerate")
        paused.signal(signal.SIGCONT)
        assert list(its_own)[-1].name == "interrupted"

    versions = here.get(f"{chat}/versions").json()["results"]
    assert [(v["state"], v["answer"]) for v in versions] == [
        ("interrupted", "kept"),
        ("completed", "re: Q"),
    ]


def test_the_embedded_hub_recovers_from_kill_9_as_it_starts(vendor, tmp_path):
    with Hub(tmp_path, env=vendor.environment) as hub:
        assert "another server" in hub.manage("serve", "--port", 0, check=False).stderr
        client = Client(hub.url, hub.first_key)
        vendor.will("kept", 600)
        chat = client.begin(agent="3", session="s")
        wait_for(lambda: client.get(chat).json()["answer"], 6)
        hub.kill()
        hub.start()
        events = client.events(chat)
        assert (text_of(events), events[-1].name) == ("kept", "interrupted")
        assert client.chat(agent="3", session="s")["state"] == "completed"


def test_a_mysql_restart_in_mid_stream(pair, vendor, mysql):
    _, here, there = pair
    vendor.will("a", outage := threading.Event(), "b")
    chat = here.begin(agent="3")
    with here.listen(chat) as events, there.listen(chat) as elsewhere:
        read_until(events, "a")
        mysql.kill()
        try:
            outage.set()
            read_until(events, "b")
            assert refusal(here.get(chat)) == (503, "database_unavailable")
        finally:
            mysql.start()
        assert next(events).name == list(elsewhere)[-1].name == "completed"
    assert there.get(chat).json()["answer"] == "ab"


def test_sigterm_gives_running_turns_a_grace_and_refuses_new_ones(production, vendor, sql):
    with production(HUB_SHUTDOWN_GRACE="2") as hub:
        client = Client(hub.url, hub.first_key)
        vendor.will("quick", go := threading.Event())
        vendor.will("slow", 600)
        with client.listen(client.begin(agent="3")) as quick:
            read_until(quick, "quick")
            with client.listen(client.begin(agent="3")) as slow:
                hub.signal(signal.SIGTERM)
                wait_for(lambda: client.get("/health").status_code == 503)
                assert refusal(client.try_chat(agent="3")) == (503, "shutting_down")
                go.set()
                assert [list(events)[-1].name for events in (quick, slow)] == [
                    "completed",
                    "interrupted",
                ]
        assert hub.popen.wait(20) == 0
    assert sql("SELECT state, answer FROM chat_info ORDER BY id") == [
        ("completed", "quick"),
        ("interrupted", "slow"),
    ]


def test_workers_of_one_command_share_turns(production, vendor):
    with production("--workers", "2") as hub:
        vendor.will("a", 600)
        chat = Client(hub.url, hub.first_key).begin(agent="3")
        for _ in range(6):  # each on a new connection, which either worker may take
            with Client(hub.url, hub.first_key).listen(chat) as events:
                read_until(events, "a")
        assert Client(hub.url, hub.first_key).post(f"{chat}/stop").json()["state"] == "stopped"
        hub.stop()


def test_limits_hold_across_processes_and_budgets_without_redis(pair, sql, redis_server):
    def statuses(count):
        return [pair[1 + n % 2].try_chat(agent="3").status_code for n in range(count)]

    sql(
        "INSERT INTO hub_limit (tenant_id, kind, amount, currency, used)"
        " VALUES (1, 'requests_per_minute', 3, '', 0)"
    )
    assert statuses(5) == [200, 200, 200, 429, 429]
    redis_server.kill()
    sql("UPDATE hub_limit SET kind = 'monthly_tokens', amount = 90")
    assert statuses(4) == [200, 200, 429, 429]
