"""A MySQL whose max_allowed_packet is smaller than the hub's limits."""

import re
import threading

import pytest

from tests.support.client import Client
from tests.support.processes import wait_for

pytestmark = pytest.mark.standalone

MIB = 2**20
PIECE = "it's 狐\n" * 10_000  # A statement has to escape the quote and the line feed.


@pytest.fixture
def hub(production, mysql):
    mysql.sql(f"SET GLOBAL max_allowed_packet = {MIB}")
    try:
        with production(REDIS_URL="") as hub:
            yield hub
    finally:
        mysql.sql("SET GLOBAL max_allowed_packet = DEFAULT")


def test_the_start_and_doctor_say_what_to_set(hub, mysql):
    advice = r"Set max_allowed_packet=(\d+)M"
    assert re.search(advice, hub.log)
    needed = re.search(f"FAIL  packet size.*{advice}", hub.manage("doctor", check=False).stdout)[1]
    mysql.sql(f"SET GLOBAL max_allowed_packet = {int(needed) * MIB}")
    assert "ok    packet size" in hub.manage("doctor", check=False).stdout


def test_a_huge_answer_keeps_its_start_and_its_neighbour_is_saved(hub, vendor, sql):
    def stored(question):
        texts = "SELECT COALESCE(r.draft->>'$[0].text', c.answer) FROM chat_run r JOIN chat_info c ON c.id = r.chat_ref_id"
        return sql(f"{texts} WHERE c.question = %s", question)[0][0]

    client = Client(hub.url, hub.first_key)
    vendor.will(*[PIECE] * 17, threading.Event())
    client.begin("huge", agent="3")
    wait_for(lambda: vendor.calls)
    vendor.will("small", threading.Event())
    client.begin("neighbour", agent="3")

    wait_for(lambda: stored("neighbour") == "small")
    kept = wait_for(lambda: stored("huge"))
    assert (PIECE * 17).startswith(kept)
    assert len(kept.encode()) > 0.7 * MIB


@pytest.mark.parametrize("rest", [[], [threading.Event()]], ids=["ended", "still streaming"])
def test_a_huge_answer_fails_by_name_and_keeps_what_fits(hub, vendor, sql, rest):
    vendor.will(*[PIECE] * 17, *rest)
    client = Client(hub.url, hub.first_key)
    last = client.events(client.begin(agent="3"))[-1]
    assert (last.name, last.data["error"]["code"]) == ("failed", "answer_too_large")
    ((kept,),) = sql("SELECT answer FROM chat_info")
    assert (PIECE * 17).startswith(kept)
    assert len(kept.encode()) > 0.7 * MIB
