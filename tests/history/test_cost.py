"""What a turn may ask of the database, of Redis and of threads. Each one more is paid by every turn."""

import gc
import threading
from types import SimpleNamespace

import pytest
from redis.connection import AbstractConnection
from rest_framework.request import Request

from agents.llm import targets
from hub.base import database
from tests.support.processes import wait_for


def test_a_follow_up_turn(client, cache, queued, vendor, statements, monkeypatch):
    monkeypatch.setattr(targets, "time", SimpleNamespace(monotonic=lambda: 0))  # in one second
    for _ in range(2):
        client.chat(session="s")
        queued.run()
    trips, send = [], AbstractConnection.send_packed_command
    hops, run = [], database.pool.run

    def sending(*arguments, **options):
        if threading.current_thread().name.startswith("database"):
            trips.append(arguments)
        return send(*arguments, **options)

    def hopping(work, *arguments, **options):
        hops.append(work)
        return run(work, *arguments, **options)

    monkeypatch.setattr(AbstractConnection, "send_packed_command", sending)
    monkeypatch.setattr(database.pool, "run", hopping)
    statements.clear()
    vendor.will(*"word " * 20)
    assert client.chat(session="s")["state"] == "completed"
    queries = [sql for sql in statements if not sql.startswith("BEGIN")]  # which only SQLite shows
    assert (len(queries), len(trips), len(hops)) == (11, 2, 2)


@pytest.mark.parametrize("stream", [False, True])
def test_a_requests_body_is_freed_without_the_collector(client, vendor, stream):
    def requests():
        return sum(type(each) is Request for each in gc.get_objects())

    gc.collect()
    gc.disable()
    try:
        before = requests()
        body = {"model": "test", "messages": [{"role": "user", "content": "Q"}], "stream": stream}
        for _ in range(3):
            assert client.post("/v1/chat/completions", json=body).status_code == 200
            assert client.get("/api/v1/sessions").status_code == 200
        wait_for(lambda: requests() == before, 3)
    finally:
        gc.enable()
