"""When a broken turn goes on. tests/server/test_recovery.py kills real processes."""

import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from chats.models import Run
from chats.parts import UNKNOWN_OUTCOME
from chats.pipeline import recorder, take_up
from chats.runtime.runner import runner
from hub.usage.models import UsageEntry
from tests.support.client import events_of, read_until, shown_text
from tests.support.fake_vendor import CLOSE, CUT, RESET, Calls, Finish, Think
from tests.support.processes import wait_for
from tests.tools import shop

REFUND = Calls([("refund", {"order": 1})], "One moment. ")


def take_over():
    """As the leases do once a process has gone silent. That process may yet wake up."""
    take_up.release(Run.objects.filter(state="running"))
    runner.take_up_all()


@pytest.mark.parametrize(
    "fault",
    [CUT, RESET, CLOSE, {"error": {"message": "overloaded"}}],
    ids=["cut", "reset", "closed", "error"],
)
def test_with_recover_a_step_that_the_vendor_broke_off_is_asked_again(client, vendor, fault):
    vendor.will(REFUND)
    vendor.will(Think("hm"), "Wrong 🙂", 0.2, fault)
    vendor.will("Right.")
    events = list(events_of(client.try_chat(stream=True, recover=True)))
    chat = events[-1].data
    assert (chat["state"], chat["answer"], chat["reasoning"]) == (
        "completed",
        "One moment. Right.",
        "",
    )
    assert [e.data["length"] for e in events if e.name == "reset"] == [len("One moment. ")]
    assert (shown_text(events), len(shop.done)) == (chat["answer"], 1)


def test_the_usage_of_a_step_that_was_withdrawn_is_booked(client, vendor):
    vendor.will("Wrong", CUT)
    assert client.chat(recover=True)["usage"]["estimated"]
    assert UsageEntry.objects.count() == 2


def test_a_listener_that_comes_back_with_withdrawn_text_is_told(client, vendor):
    vendor.will("Wrong and long", go := threading.Event(), CUT)
    vendor.will("Right.")
    with client.listen(chat := client.begin(recover=True)) as events:
        seen = read_until(events, "Wrong and long")
    go.set()
    client.events(chat)
    assert shown_text([*seen, *client.events(chat, seen[-1].id)]) == "Right."


def test_a_new_listener_never_sees_withdrawn_text(client, vendor):
    vendor.will("Wrong", CUT)
    chat = client.chat(recover=True)
    assert "reset" not in [event.name for event in client.events(f"/api/v1/chats/{chat['id']}")]


def test_after_three_restarts_it_fails_with_its_last_text(client, vendor):
    for number in range(4):
        vendor.will(f"Try {number}", CUT)
    chat = client.chat(recover=True)
    assert (chat["state"], chat["answer"], len(vendor.calls)) == ("failed", "Try 3", 4)


def test_what_a_filter_has_blocked_is_not_asked_again(client, vendor):
    vendor.will("Some", Finish("content_filter"))
    assert client.chat(recover=True)["error"]["code"] == "content_filter"


def test_a_turn_that_had_given_no_text_is_taken_up(client, vendor):
    vendor.will(600)
    chat = client.begin()
    wait_for(lambda: vendor.calls)
    take_over()
    assert client.events(chat)[-1].data["answer"] == "re: Q"


def test_a_streamed_turn_whose_vendor_has_been_quiet_is_taken_up(client, vendor, monkeypatch):
    monkeypatch.setattr(recorder, "_QUIET_SECONDS", 0.01)
    vendor.will(600)
    with client.stream(
        "POST", "/api/v1/chats", json={"agent": "test", "content": "Q", "stream": True}
    ) as response:
        wait_for(lambda: vendor.calls and not Run.objects.get().output_shown)
        take_over()
        assert shown_text(events_of(response)) == "re: Q"


@pytest.mark.parametrize("first_step", [None, REFUND], ids=["first step", "later step"])
def test_without_recover_text_that_a_listener_has_had_is_never_replaced(client, vendor, first_step):
    if first_step:
        vendor.will(first_step)
    vendor.will("Seen", 600)
    with client.listen(client.begin()) as events:
        next(event for event in events if event.data.get("text") == "Seen")
        take_over()  # No checkpoint has the text yet.
        assert list(events)[-1].name == "interrupted"


def test_with_recover_a_turn_goes_on_from_its_last_step(client, vendor):
    vendor.will(REFUND)
    vendor.will("Lost", 600)
    vendor.will("Done.")
    with client.listen(client.begin(recover=True)) as events:
        seen = read_until(events, "One moment. Lost")
        take_over()
        seen += events
    assert shown_text(seen) == seen[-1].data["answer"] == "One moment. Done."
    assert len(shop.done) == 1


def test_a_call_that_was_running_is_unknown_and_its_late_result_changes_nothing(client, vendor):
    vendor.will(Calls([("slow_refund", {"order": 1})]))
    chat = client.begin()
    wait_for(lambda: shop.done)
    take_over()
    shop.may_return.set()
    ended = client.events(chat)[-1].data
    assert (ended["state"], ended["tool_calls"][0]["state"]) == ("completed", "unknown")
    assert (vendor.last.texts[-1], len(shop.done)) == (UNKNOWN_OUTCOME, 1)


def test_a_process_that_has_lost_its_turn_runs_no_tool(client, vendor):
    vendor.will(go := threading.Event(), Calls([("refund", {"order": 1})]))
    chat = client.begin()
    wait_for(lambda: vendor.calls)
    Run.objects.update(revision=1)  # Another process has committed for it.
    go.set()
    wait_for(lambda: not runner.turns)
    assert not shop.done
    take_over()
    client.events(chat)


@pytest.mark.parametrize(
    "why",
    [{"restarts": 3}, {"started": timezone.now() - timedelta(minutes=61)}],
    ids=["restarts", "age"],
)
def test_a_turn_that_is_past_recovering_is_interrupted(client, vendor, why):
    vendor.will(600)
    chat = client.begin(recover=True)
    wait_for(lambda: vendor.calls)
    Run.objects.update(**why)
    take_over()
    assert client.get(chat).json()["state"] == "interrupted"


def test_a_turn_that_was_told_to_stop_is_not_taken_up(client, vendor):
    vendor.will(600)
    chat = client.begin(recover=True)
    wait_for(lambda: vendor.calls)
    Run.objects.update(stop_requested=True)
    take_over()
    assert (client.events(chat)[-1].name, len(vendor.calls)) == ("stopped", 1)


@pytest.mark.parametrize(
    ("steps", "exact_entries"), [([], 1), ([REFUND], 2)], ids=["first step", "later step"]
)
def test_a_step_that_dies_before_any_checkpoint_is_booked_as_an_estimate(
    client, vendor, steps, exact_entries
):
    for step in [*steps, 600]:
        vendor.will(step)
    chat = client.begin("word " * 100)
    wait_for(lambda: len(vendor.calls) > len(steps))
    take_over()
    client.events(chat)
    assert UsageEntry.objects.get(estimated=True).input_tokens > 100
    assert UsageEntry.objects.filter(estimated=False).count() == exact_entries


def test_a_turn_that_dies_in_a_tool_goes_on_though_a_listener_had_its_text(client, vendor):
    vendor.will(go := threading.Event(), Calls([("slow_refund", {"order": 1})], "One moment. "))
    with client.listen(client.begin()) as events:
        next(events)
        go.set()
        next(event for event in events if event.name == "tool_call")
        take_over()
        assert list(events)[-1].name == "completed"
