"""The rules of a turn's life."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from chats.models import ChatHisInfo, ChatInfo, Run
from hub.usage.models import UsageEntry
from tests.support.client import events_of, refusal
from tests.support.fake_vendor import CLOSE, RESET, Finish, Refuse, Think
from tests.support.processes import wait_for
from tests.support.vendor_rules import error

WIRES = pytest.mark.parametrize("wire", ["chatgpt", "ollama"])


def stored():
    chat = ChatInfo.objects.latest("id")
    return chat.state, chat.answer


def test_the_question_is_stored_before_the_call_and_the_answer_before_success(client, vendor):
    vendor.will(go := threading.Event(), "A")
    with client.ask_streaming("Q") as response:
        wait_for(lambda: vendor.calls)
        assert (ChatInfo.objects.get().question, stored()) == ("Q", ("running", ""))
        go.set()
        for event in events_of(response):
            if event.data["code"] == "complete":
                assert stored() == ("completed", "A")
    assert not ChatHisInfo.objects.exists()


@WIRES
def test_text_is_stored_exactly_and_reasoning_apart(client, vendor, make_agent, wire):
    make_agent(vendor=wire)
    pieces = [
        " ",
        "a",
        "\n",
        "\r\n",
        "  ",
        "😀你好",
        "\u2028\u0085",
        "\x00",
        "\\n%s",
        "x" * 70_000,
        " ",
    ]
    vendor.will(Think("hm"), Think(" "), *pieces)
    question = " 问\r\n😀\x00" + "长" * 25_000 * (wire == "chatgpt")

    assert client.ask(question).text == "".join(pieces)
    chat = ChatInfo.objects.get()
    assert (chat.question, chat.answer, chat.run.reasoning) == (question, "".join(pieces), "hm ")
    assert (chat.run.usage.input_tokens, chat.run.usage.output_tokens) == (11, 7)


def test_a_client_that_leaves_does_not_end_the_turn(client, vendor):
    vendor.will("1", "2", "3", left := threading.Event(), *"4" * 17)
    with client.ask_streaming() as response:
        next(events_of(response))
    left.set()
    wait_for(lambda: stored() == ("completed", "123" + "4" * 17))


@WIRES
@pytest.mark.parametrize("steps", [("a", "b", CLOSE), ("a", "b", RESET), ("a", 0.02, "b", RESET)])
def test_a_stream_that_breaks_off_has_failed_and_keeps_its_text(
    client, vendor, make_agent, wire, steps
):
    make_agent(vendor=wire)
    vendor.will(*steps)
    answer = client.ask()

    assert (answer.end["code"], answer.end["message"], answer.error) == (
        "error",
        "fail",
        "bad_stream",
    )
    assert (answer.text, stored(), len(vendor.calls)) == ("ab", ("failed", "ab"), 1)
    assert UsageEntry.objects.get().estimated


@pytest.mark.parametrize("steps", [(), (" \n",), (Think("hm"), Finish("length"))])
def test_an_answer_with_no_text_has_failed(client, vendor, steps):
    vendor.will(*steps)
    assert (client.ask().error, stored()[0]) == ("bad_stream", "failed")


def test_a_refused_key_gives_a_named_error_and_no_usage(client, vendor):
    vendor.will(Refuse(401, error("Incorrect API key for org-123")))
    answer = client.ask()
    assert (answer.error, stored()) == ("auth", ("failed", ""))
    assert "org-123" not in str(answer.end)
    assert not UsageEntry.objects.exists()


def test_an_answer_past_the_limit_is_ended(client, vendor, settings):
    settings.HUB_MAX_ANSWER_BYTES = 10
    vendor.will("12345", 0.1, "678901", 30)
    answer = client.ask()
    assert "HUB_MAX_ANSWER_BYTES" in answer.end["error"]["message"]
    assert stored() == ("failed", "12345")
    wait_for(lambda: vendor.last.closed_at, 5)


@pytest.mark.parametrize("failure", [(Refuse(500, "oops"),), ("half", CLOSE)])
def test_a_re_answer_that_fails_leaves_the_good_answer(client, vendor, failure):
    client.ask("Q", id="c")
    vendor.will(*failure, times=5)
    assert client.ask("edited", id="c").error

    assert (ChatInfo.objects.get().question, stored()) == ("Q", ("completed", "re: Q"))
    assert not ChatHisInfo.objects.exists()
    assert Run.objects.get(state="failed").question == "edited"


@pytest.mark.parametrize(("text", "history"), [((), []), (("half",), ["half"])])
def test_a_retry_writes_history_only_if_there_was_text(client, vendor, text, history):
    vendor.will(*text, Finish("content_filter"))
    client.ask("Q", id="c")
    client.ask("Q2", id="c")
    assert (ChatInfo.objects.get().question, stored()) == ("Q2", ("completed", "re: Q2"))
    assert [earlier.answer for earlier in ChatHisInfo.objects.all()] == history


def test_a_second_turn_in_a_session_is_told_of_the_first(client, vendor):
    vendor.will(go := threading.Event(), "A")
    with client.ask_streaming(session="s", id="first"):
        for second in (client.try_ask(session="s"), client.try_ask(id="first")):
            assert refusal(second) == (409, "session_busy")
            assert second.json()["error"]["chat"] == "first"
        go.set()
    assert ChatInfo.objects.count() == 1


def test_many_streams_hold_no_database_thread(client, vendor):
    vendor.will(go := threading.Event(), "A", times=100)
    with ThreadPoolExecutor(100) as threads:
        answers = [threads.submit(client.as_user(f"u{n}").ask) for n in range(100)]
        wait_for(lambda: len(vendor.calls) == 100)
        go.set()
    assert {answer.result().text for answer in answers} == {"A"}
    assert ChatInfo.objects.filter(state="completed").count() == 100
