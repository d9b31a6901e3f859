"""A tool that changes something runs once, and is on record, whatever becomes of its turn."""

import json
import threading

import pytest
from django.db import OperationalError
from django.db.models import Sum

from chats.actions.write_round import edit_round
from chats.models import ChatInfo, Part, Run
from chats.parts import UNKNOWN_OUTCOME
from chats.pipeline import recorder, save_step
from chats.runtime.runner import runner
from chats.turn import STOPPED
from hub.usage.models import UsageEntry
from tests.support.client import CHATS
from tests.support.fake_vendor import CLOSE, Calls, Refuse, Think
from tests.support.processes import wait_for
from tests.tools import shop

REFUND = Calls([("refund", {"order": 1})])
FOR_GOOD = Refuse(400, "no")


def regenerate(client, chat, **body):
    return client.post(f"{CHATS}/{chat['id']}/regenerate", json=body).json()


@pytest.fixture
def failed(client, vendor):
    """A chat whose vendor failed after the refund."""
    vendor.will(REFUND)
    vendor.will("Half of", CLOSE)
    chat = client.chat(session="s")
    assert chat["state"] == "failed"
    return chat


def test_the_tool_is_given_its_calls_key(client, vendor):
    vendor.will(REFUND)
    [call] = client.chat()["tool_calls"]
    assert shop.done == [("refund", 1, call["key"])]
    assert call["state"] == "completed"


def test_a_call_and_its_steps_usage_are_committed_before_it_runs(client, vendor):
    vendor.will(Calls([("slow_refund", {"order": 1})]))
    chat = client.begin()
    wait_for(lambda: shop.done)
    assert client.get(chat).json()["tool_calls"][0]["state"] == "running"
    assert UsageEntry.objects.get().input_tokens == 11
    shop.may_return.set()


def test_a_result_is_committed_before_the_model_is_asked_again(client, vendor):
    vendor.will(REFUND)
    vendor.will(go := threading.Event(), "Done.")
    chat = client.begin()
    wait_for(lambda: len(vendor.calls) == 2)
    assert client.get(chat).json()["tool_calls"][0]["result"] == "refund number 1"
    go.set()


@pytest.mark.parametrize("arguments", ['{"order": 1}', '{ "order" : 1.0 }'])
def test_a_regenerate_gets_the_recorded_result(client, vendor, failed, arguments):
    vendor.will(Calls([("refund", arguments)]))
    [call] = regenerate(client, failed)["tool_calls"]
    assert len(shop.done) == 1
    assert (call["result"], call["replay_of"]) == (
        "refund number 1",
        failed["tool_calls"][0]["key"],
    )


def test_a_regenerate_keeps_the_answer_that_made_the_call(client, vendor):
    vendor.will(REFUND)
    vendor.will(FOR_GOOD)
    chat = regenerate(client, client.chat())
    first, _ = client.get(f"{CHATS}/{chat['id']}/versions").json()["results"]
    assert first["tool_calls"][0]["result"] == "refund number 1"


def test_a_regenerate_tells_the_model_what_has_been_done(client, vendor, failed):
    regenerate(client, failed)
    assert vendor.last.texts == ["Q", "", "refund number 1", "Q"]


def test_a_call_of_a_re_answer_that_was_set_aside_is_not_repeated(client, vendor):
    chat = client.chat()
    for last_step in (FOR_GOOD, "Done."):
        vendor.will(REFUND)
        vendor.will(last_step)
        regenerate(client, chat)
    assert len(shop.done) == 1


def test_a_call_with_other_arguments_runs(client, vendor, failed):
    vendor.will(Calls([("refund", {"order": 2})]))
    regenerate(client, failed)
    assert [order for _, order, _ in shop.done] == [1, 2]


def test_the_same_call_in_a_new_chat_runs(client, vendor, failed):
    vendor.will(REFUND)
    client.chat("Again, please", session="s")
    assert len(shop.done) == 2


def test_calls_that_were_alike_are_replayed_in_order(client, vendor):
    for _ in range(2):
        vendor.will(REFUND)
    chat = client.chat()
    vendor.will(Calls(REFUND.calls * 3))
    results = [call["result"] for call in regenerate(client, chat)["tool_calls"]]
    assert results == ["refund number 1", "refund number 2", "refund number 2"]


def test_a_repeatable_tool_runs_again(client, vendor):
    vendor.will(Calls([("stock", {})]))
    chat = client.chat()
    vendor.will(Calls([("stock", {})]))
    assert regenerate(client, chat)["tool_calls"][0]["result"] == "2 left"


def test_a_tool_that_raised_is_not_run_again(client, vendor):
    call = Calls([("broken_refund", {"order": 1})])
    vendor.will(call)
    chat = client.chat()
    vendor.will(call)
    assert regenerate(client, chat)["tool_calls"][0]["state"] == "failed"
    assert len(shop.done) == 1


def test_a_call_that_never_began_may_run_later(client, vendor, make_agent):
    make_agent(tools=["stock"])
    vendor.will(REFUND)
    chat = client.chat()
    make_agent(tools=["refund"])
    vendor.will(REFUND)
    assert regenerate(client, chat)["tool_calls"][0]["result"] == "refund number 1"


def test_after_a_timeout_the_outcome_is_unknown_and_the_model_cannot_repeat_it(
    client, vendor, settings
):
    settings.HUB_TOOL_TIMEOUT = 0.3
    vendor.will(Calls([("slow_refund", {"order": 1})]), times=2)
    chat = client.chat()
    assert [call["state"] for call in chat["tool_calls"]] == ["unknown", "unknown"]
    assert "may or may not" in vendor.last.texts[-1]
    assert len(shop.done) == 1


def test_a_call_that_a_stop_cut_off_is_not_repeated(client, vendor):
    vendor.will(Calls([("slow_refund", {"order": 1})]), times=2)
    chat = client.begin()
    wait_for(lambda: shop.done)
    stopped = client.post(f"{chat}/stop").json()
    assert stopped["tool_calls"][0]["state"] == "unknown"
    assert regenerate(client, stopped)["tool_calls"][0]["result"] == UNKNOWN_OUTCOME
    assert len(shop.done) == 1


def test_a_failed_turns_call_is_context_and_its_text_is_not(client, vendor, failed):
    client.chat("Q2", session="s")
    assert vendor.last.texts == ["Q", "", "refund number 1", "Q2"]


def test_a_failed_turn_is_no_round_for_the_history_service(client, vendor, history):
    vendor.will(REFUND)
    vendor.will(FOR_GOOD)
    history.client.chat(session="s")
    assert history.messages() == []


@pytest.mark.parametrize("calls_again", [False, True])
def test_a_replaced_answers_call_is_context_once(client, vendor, failed, calls_again):
    if calls_again:
        vendor.will(REFUND)
    vendor.will("Done.")
    regenerate(client, failed)
    client.chat("Q2", session="s")
    assert vendor.last.texts == ["Q", "", "refund number 1", "Done.", "Q2"]


def test_a_failed_turn_before_the_last_rounds_is_left_out(client, vendor, make_agent, failed):
    make_agent(tools=["refund"], history_rounds=1)
    for question in ("Q2", "Q3"):
        client.chat(question, session="s")
    assert vendor.last.texts == ["Q2", "re: Q2", "Q3"]


def test_a_deleted_chats_call_is_no_context(client, vendor, failed):
    client.delete(f"{CHATS}/{failed['id']}")
    client.chat("Q2", session="s")
    assert vendor.last.texts == ["Q2"]


def test_a_fork_does_not_repeat_a_call(client, vendor, failed):
    client.post("/api/v1/sessions/s/fork", json={"id": "copy"})
    [copy] = client.get("/api/v1/sessions/copy/chats").json()["results"]
    vendor.will(REFUND)
    assert regenerate(client, copy)["tool_calls"][0]["result"] == "refund number 1"
    assert len(shop.done) == 1


def test_parts_keep_their_order(client, vendor):
    vendor.will(Think("a"), "b", REFUND)
    vendor.will(Think("c"), "d")
    chat = client.chat()
    assert [part.get("text", part["type"]) for part in chat["parts"]] == [
        "a",
        "b",
        "tool_call",
        "tool_result",
        "c",
        "d",
    ]
    assert client.get(f"{CHATS}/{chat['id']}").json() == chat


def test_reasoning_after_text_keeps_its_place(client, vendor):
    vendor.will("a", 0.2, Think("b"), 0.2, "c")
    stored = client.get(f"{CHATS}/{client.chat()['id']}").json()
    assert [part["text"] for part in stored["parts"]] == ["a", "b", "c"]


def test_a_turn_of_text_alone_writes_no_rows(client, vendor):
    vendor.will(Think("a"), "b")
    client.chat()
    assert not Part.objects.exists()


def test_two_calls_with_the_same_index_both_run(client, vendor):
    def fragment(call_id, order):
        function = {"name": "refund", "arguments": json.dumps({"order": order})}
        return {
            "choices": [
                {"delta": {"tool_calls": [{"index": 0, "id": call_id, "function": function}]}}
            ]
        }

    vendor.will(fragment("a", 1), fragment("b", 2))
    client.chat()
    assert sorted(order for _, order, _ in shop.done) == [1, 2]


@pytest.mark.parametrize("nth", [1, 2], ids=["the call", "its result"])
def test_a_commit_whose_answer_is_lost_is_not_made_twice(client, vendor, monkeypatch, nth):
    real, commits = recorder.atomically, []

    def losing_the_answer(work, *arguments, **options):
        result = real(work, *arguments, **options)
        commits.extend([work] if work is save_step.save_change else [])
        if work is save_step.save_change and len(commits) == nth:
            raise OperationalError(2013, "Lost connection")
        return result

    monkeypatch.setattr(recorder, "atomically", losing_the_answer)
    vendor.will(REFUND)
    chat = client.chat()
    assert (len(shop.done), len(chat["parts"]), chat["usage"]["input_tokens"]) == (1, 3, 22)
    assert UsageEntry.objects.aggregate(tokens=Sum("input_tokens"))["tokens"] == 22


def test_a_page_of_chats_reads_all_of_their_parts_at_once(client, vendor, statements):
    for order in range(4):
        vendor.will(Calls([("refund", {"order": order})]))
        client.chat(session="s")
    statements.clear()
    client.get("/api/v1/sessions/s/chats")
    assert sum("chat_part" in sql for sql in statements) == 1


def test_a_tool_that_raises_cancelled_error_only_fails_its_call(client, vendor):
    vendor.will(Calls([("cancels_itself", {})]))
    chat = client.chat()
    assert (chat["state"], chat["tool_calls"][0]["state"]) == ("completed", "failed")


def test_a_stop_during_its_commit_cancels_a_call_that_never_began(client, vendor, monkeypatch):
    real = save_step.save_change

    def stopped_meanwhile(*arguments, **options):
        run = real(*arguments, **options)
        runner.halt(run.pk, STOPPED)
        return run

    monkeypatch.setattr(save_step, "save_change", stopped_meanwhile)
    vendor.will(REFUND)
    assert (client.chat()["tool_calls"][0]["state"], shop.done) == ("cancelled", [])


def test_a_fork_keeps_the_calls_of_earlier_answers(client, vendor, failed):
    regenerate(client, failed)
    client.post("/api/v1/sessions/s/fork", json={"id": "copy"})
    [copy] = client.get("/api/v1/sessions/copy/chats").json()["results"]
    vendor.will(REFUND)
    regenerate(client, copy)
    assert len(shop.done) == 1


def test_an_admins_edit_removes_a_calls_text_and_does_not_let_it_run_again(client, vendor):
    vendor.will(Calls([("refund", {"order": 424242})]))
    chat = client.chat()
    edit_round(ChatInfo.objects.get(), question="Q", answer="Redacted.")
    stored = str([list(model.objects.values()) for model in (Part, Run, ChatInfo)])
    assert "424242" not in stored
    assert "refund number" not in stored
    assert client.get(f"{CHATS}/{chat['id']}").json()["answer"] == "Redacted."
    vendor.will(Calls([("refund", {"order": 424242})]))
    regenerate(client, chat)
    assert len(shop.done) == 1
