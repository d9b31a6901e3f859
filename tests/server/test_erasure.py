"""Erasure on SQLite, judged by the bytes of the database's files."""

import sqlite3
from contextlib import closing, contextmanager

import pytest

from tests.support.client import Client
from tests.support.processes import Hub, wait_for

pytestmark = pytest.mark.standalone


@pytest.fixture
def hub(tmp_path):
    with Hub(tmp_path) as hub:
        for name in ("private-ann", "private-bob"):
            Client(hub.url, hub.first_key, name).chat("private-question", agent="echo")
        yield hub


def erase_both(hub):
    client = Client(hub.url, hub.first_key)
    client.timeout = 20  # SQLite would wait 30 s for the reader.
    for name in ("private-ann", "private-bob"):
        client.delete(f"/api/v1/users/{name}").raise_for_status()


def is_on_disk(hub):
    files = (hub.folder / "hub-data").glob("hub.sqlite3*")
    return any(b"private-" in file.read_bytes() for file in files)


@contextmanager
def backup_running(hub):
    """Read no file of the database in this block: closing it would drop this process's locks."""
    with closing(sqlite3.connect(hub.folder / "hub-data/hub.sqlite3")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM chat_info").fetchall()
        yield


def test_with_no_reader_the_text_is_gone_and_no_job_is_left(hub):
    assert is_on_disk(hub)
    erase_both(hub)
    wait_for(lambda: not is_on_disk(hub))
    wait_for(lambda: not hub.sqlite("SELECT 1 FROM hub_job"))


def test_a_reader_holds_up_nobody_and_the_text_goes_when_it_ends(hub):
    with backup_running(hub):
        erase_both(hub)
        assert Client(hub.url, hub.first_key).chat(agent="echo")["state"] == "completed"
        assert hub.sqlite("SELECT COUNT(*) FROM hub_job") == [(1,)]
    wait_for(lambda: not is_on_disk(hub))


def test_the_text_goes_although_the_server_was_killed_meanwhile(hub):
    with backup_running(hub):
        erase_both(hub)
        hub.kill()
        hub.sqlite("UPDATE hub_job SET due = '2000-01-01'")  # as if it had been down for long
        hub.env["HUB_SWEEP_SECONDS"] = "3600"
        hub.start()
    wait_for(lambda: not is_on_disk(hub), 40)
