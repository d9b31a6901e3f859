"""Turns that outlive a real process."""

import signal

import pytest

from tests.support.client import Client, events_of, read_until, shown_text
from tests.support.fake_vendor import Calls
from tests.support.processes import ROOT, Hub, wait_for
from tests.tools import shop

pytestmark = pytest.mark.standalone


@pytest.fixture
def ledger(tmp_path):
    (path := tmp_path / "ledger").touch()
    return path


@pytest.fixture
def with_shop(ledger):
    return {
        "HUB_TOOLS": ",".join(shop.HUB_TOOLS),
        "SHOP_LEDGER": str(ledger),
        "PYTHONPATH": str(ROOT),
    }


def shop_client(hub):
    client = Client(hub.url, hub.first_key)
    configs = {"vendor": "chatgpt", "model": "test-model", "tools": shop.NAMES}
    agent = {
        "agent_id": "test",
        "name": "Shop",
        "configs": configs | {"tool_approval": {"refund": "staff"}},
    }
    client.post("/api/v1/agents", json=agent).raise_for_status()
    return client


def test_the_next_start_goes_on_with_every_kind_of_turn(vendor, tmp_path, with_shop, ledger):
    with Hub(tmp_path, env=vendor.environment | with_shop) as hub:
        client = shop_client(hub)
        vendor.will(Calls([("refund", {"order": 1})]))
        waiting = client.chat()
        vendor.will(Calls([("slow_refund", {"order": 2}), ("slow_stock", {})]))
        in_tools = client.begin()
        wait_for(lambda: len(ledger.read_text().splitlines()) == 2)
        vendor.will("Lost", 600)
        with client.listen(in_text := client.begin("Q", recover=True)) as events:
            seen = read_until(events, "Lost")
        hub.kill()
        hub.start()

        assert shown_text([*seen, *client.events(in_text, seen[-1].id)]) == "re: Q"
        calls = client.events(in_tools)[-1].data["tool_calls"]
        assert [call["state"] for call in calls] == ["unknown", "completed"]
        key = waiting["tool_calls"][0]["key"]
        client.post(f"/api/v1/tool-calls/{key}/decision", json={"approve": True})
        assert client.events(f"/api/v1/chats/{waiting['id']}")[-1].name == "completed"
    assert sorted(ledger.read_text().splitlines()) == [
        f"refund 1 {key}",
        f"slow_refund 2 {calls[0]['key']}",
        *[f"slow_stock {calls[1]['key']}"] * 2,
    ]


def test_a_lone_server_leaves_its_turns_to_its_next_start(vendor, tmp_path):
    with Hub(tmp_path, env=vendor.environment | {"HUB_SHUTDOWN_GRACE": "0"}) as hub:
        client = Client(hub.url, hub.first_key)
        vendor.will("Lost", 600)
        with client.listen(chat := client.begin(agent="3", recover=True)) as events:
            seen = read_until(events, "Lost")
            hub.signal(signal.SIGTERM)
            assert list(events) == []  # With no last event, the client asks again.
        assert hub.popen.wait(20) == 0
        hub.start()
        assert shown_text([*seen, *client.events(chat, seen[-1].id)]) == "re: Q"


def test_a_rolling_restart_hands_turns_over_and_their_streams_go_on(production, vendor):
    # The test would time out long before this grace is over.
    with production(HUB_SHUTDOWN_GRACE="600") as old, production():
        client = Client(old.url, old.first_key)
        vendor.will(600)
        silent = client.begin(agent="3")
        wait_for(lambda: vendor.calls)
        vendor.will("Lost", 600)
        body = {"agent": "3", "content": "Q", "stream": True, "recover": True}
        with (
            client.listen(silent) as other,
            client.stream("POST", "/api/v1/chats", json=body) as response,
        ):
            seen = read_until(events := events_of(response), "Lost")
            old.signal(signal.SIGTERM)
            seen += events
            assert (shown_text(seen), seen[-1].name) == ("re: Q", "completed")
            assert shown_text(other) == "re: Q"
        assert old.popen.wait(20) == 0
