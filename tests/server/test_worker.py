import signal
import threading

import pytest
from redis import Redis

from tests.support.client import Client, History
from tests.support.processes import Hub, wait_for

pytestmark = pytest.mark.standalone

AUTO_TITLE = """UPDATE agent_info SET configs = JSON_SET(configs, '$.auto_title', TRUE)"""


def name_of(client, session):
    return client.get(f"/ai-model-hub/session/{session}").json()["sessionName"]


def test_a_real_worker_and_beat(production, sql, vendor, redis_server):
    cache = Redis.from_url(redis_server.url)
    with production(HUB_SWEEP_SECONDS="0.5") as hub, hub.celery("worker"), hub.celery("beat"):
        history = History(Client(hub.url, hub.first_key))
        sql(AUTO_TITLE)
        vendor.will("A")
        vendor.will("A title")
        history.client.ask(agent="3", session="s")
        wait_for(lambda: name_of(history.client, "s") == "A title", 60)

        cache.delete("session:history:1:s:")
        history.messages()
        wait_for(lambda: cache.zcard("session:history:1:s:") == 1)

        redis_server.signal(signal.SIGSTOP)
        vendor.will("A")
        vendor.will("Picked up later")
        assert history.client.ask(agent="3", session="outage").error is None
        redis_server.kill()
        redis_server.start()
        wait_for(lambda: name_of(history.client, "outage") == "Picked up later", 60)


def test_without_redis_the_server_runs_the_same_tasks(vendor, tmp_path):
    env = {"HUB_SWEEP_SECONDS": "0.2", "HUB_PURGE_AFTER_DAYS": "0", **vendor.environment}
    with Hub(tmp_path, env=env) as hub:
        hub.sqlite(AUTO_TITLE.replace("TRUE", "json('true')"))
        history = History(Client(hub.url, hub.first_key))
        vendor.will("A")
        vendor.will("A title")
        history.client.ask(agent="3", session="s")
        wait_for(lambda: name_of(history.client, "s") == "A title")
        history.post("/deleteSession", sessionId="s")
        wait_for(lambda: not hub.sqlite("SELECT 1 FROM chat_info"))


@pytest.mark.parametrize(
    ("env", "named"),
    [
        ({"HUB_STORAGE": "no_such.Storage"}, "No module named 'no_such'"),
        ({"HUB_STORAGE_OPTIONS": '{"location": "/dev/null/files"}'}, "cannot be written to"),
        ({"DATABASE_URL": "sqlite:///hub.sqlite3?colour=red"}, "'colour'"),
    ],
)
def test_a_bad_setting_stops_the_worker_with_one_line(redis_server, tmp_path, env, named):
    with Hub(tmp_path, env={"REDIS_URL": redis_server.url, **env}).celery("worker") as worker:
        assert worker.popen.wait(60) == 1
    assert "Traceback" not in worker.log
    assert named in worker.log.splitlines()[-1]  # Celery warns first if it is run as root.


def test_the_job_of_a_killed_worker_is_taken_up_by_the_next(production, sql, vendor):
    with production(HUB_SWEEP_SECONDS="0.5") as hub, hub.celery("beat"):
        client = Client(hub.url, hub.first_key)
        sql(AUTO_TITLE)
        vendor.will("A")
        vendor.will(threading.Event())
        vendor.will("Taken up")
        with hub.celery("worker"):
            client.ask(agent="3", session="s")
            wait_for(lambda: len(vendor.calls) == 2, 60)
        sql("UPDATE hub_job SET due = due - INTERVAL 35 SECOND")  # most of the wait for a heartbeat
        with hub.celery("worker"):
            wait_for(lambda: name_of(client, "s") == "Taken up", 120)
