"""What a turn may ask of the database, of Redis and of threads. Each one more is paid by every turn."""

import threading
from types import SimpleNamespace

from redis.connection import AbstractConnection

from agents import targets
from hub.base import database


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
