"""Tool calls and their approval, through the Vercel AI SDK's real client."""

import threading

import pytest

from chats.runtime.runner import runner
from tests.protocols.vercel_pages import Page, node_process
from tests.support.client import events_of, refusal
from tests.support.fake_vendor import Calls, Refuse, Think
from tests.support.processes import wait_for

CHAT = "/vercel/test/chat"
LOOK_UP, REFUND, PAY_OUT = [(name, {"order": 7}) for name in ("look_up", "refund", "pay_out")]
OTHER_REFUND = ("refund", {"order": 8})
ran = []


def look_up(order: int):
    ran.append("look_up")
    return "shipped"


def refund(order: int):
    ran.append("refund")
    return "refunded"


def pay_out(order: int):
    ran.append("pay_out")
    return "paid"


@pytest.fixture(scope="module")
def node():
    with node_process() as process:
        yield process


@pytest.fixture
def page(node, client, settings, make_agent):
    ran.clear()
    names = ["look_up", "refund", "pay_out"]
    settings.HUB_TOOLS = [f"{__name__}.{name}" for name in names]
    make_agent(tools=names, tool_approval={"refund": "user", "pay_out": "staff"})
    return Page(node, client.with_token("ann"))


@pytest.fixture
def ask(page, vendor):
    """Ask a question that the model answers with these calls, and then with "Done."."""

    def ask(*calls):
        vendor.will(Calls(list(calls), "Let me see."))
        vendor.will("Done.")
        return page.send()

    return ask


def staff_decide(client, approve):
    [call] = client.get("/api/v1/tool-calls").json()["results"]
    client.post(f"/api/v1/tool-calls/{call['key']}/decision", json={"approve": approve})


def approving(page, key=None):
    """What the page would post if the user approved its last call."""
    *earlier, call = page.parts
    approval = {"id": key or call["approval"]["id"], "approved": True}
    parts = [*earlier, {**call, "state": "approval-responded", "approval": approval}]
    return {"id": "s", "messages": [{**page.messages[-1], "parts": parts}]}


def test_steps_keep_their_order_in_the_stream_and_after_a_reload(page, vendor):
    vendor.will(Think("hm"), Calls([LOOK_UP], "Looking."))
    vendor.will(Calls([("look_up", "not JSON")]))
    vendor.will(Think("ah"), "Done.")
    assert page.send().shown == [
        *("hm", "Looking.", "look_up output-available"),
        *("step-start", "look_up output-error"),
        *("step-start", "ah", "Done."),
    ]
    page.assert_reloads_the_same()


def test_a_call_waits_with_buttons(ask):
    page = ask(REFUND)
    assert (page.shown, page.error, ran) == (["Let me see.", "refund approval-requested"], None, [])
    page.assert_reloads_the_same()


def test_an_approval_goes_on_in_the_same_message(ask):
    page = ask(REFUND).decide(True)
    assert page.shown == ["Let me see.", "refund output-available", "step-start", "Done."]
    assert (ran, len(page.posts)) == (["refund"], 2)
    page.assert_reloads_the_same()


def test_a_denial_runs_nothing_and_tells_the_model_why(ask, vendor):
    page = ask(REFUND).decide(False, reason="Too dear")
    assert (page.shown, ran) == (["Let me see.", "refund output-denied", "step-start", "Done."], [])
    assert "Too dear" in vendor.last.texts[-1]
    page.assert_reloads_the_same()


def test_a_reloaded_page_can_approve(ask):
    page = ask(REFUND).reloaded().decide(True)
    assert page.shown == ["Let me see.", "refund output-available", "step-start", "Done."]
    page.assert_reloads_the_same()


def test_a_call_that_needs_no_approval_does_not_block_the_decisions(ask):
    page = ask(LOOK_UP, REFUND, OTHER_REFUND)
    page.assert_reloads_the_same()
    page.decide(True).decide(False)
    calls = ["refund output-available", "refund output-denied", "look_up output-available"]
    assert page.shown == ["Let me see.", *calls, "step-start", "Done."]
    page.assert_reloads_the_same()


def test_a_decision_made_elsewhere_leaves_only_the_other_to_make(ask):
    page = ask(REFUND, OTHER_REFUND)
    key = page.parts[1]["approval"]["id"]
    page.user.post(f"/api/v1/tool-calls/{key}/decision", json={"approve": True})
    assert page.reloaded().decide(True).shown[-1] == "Done."
    assert ran == ["refund", "refund"]


def test_a_turn_can_wait_twice(page, vendor):
    for script in (Calls([REFUND]), Calls([OTHER_REFUND]), "Done."):
        vendor.will(script)
    page.send().decide(True).assert_reloads_the_same()
    page.decide(False).assert_reloads_the_same()
    steps = ["refund output-available", "step-start", "refund output-denied", "step-start", "Done."]
    assert (page.shown, len(page.posts)) == (steps, 3)


def test_the_same_post_twice_gives_the_same_rest_and_runs_the_tool_once(ask):
    page = ask(REFUND)
    answers = [page.user.post(CHAT, json=approving(page)) for _ in range(2)]
    first, second = ([event.data for event in events_of(each)][1:] for each in answers)
    assert (first, ran) == (second, ["refund"])
    assert "Let me see." not in answers[0].text


def test_a_tab_that_disagrees_is_told_and_decides_nothing(ask):
    page = ask(REFUND, OTHER_REFUND)
    page.user.post(CHAT, json=approving(page))
    assert "approved already" in page.decide(True).decide(False).error
    assert page.reloaded().shown[1:] == ["refund approval-requested", "refund approval-responded"]


@pytest.mark.parametrize(
    ("approve", "state"), [(True, "output-available"), (False, "output-error")]
)
def test_the_staffs_call_has_no_buttons_and_its_answer_is_picked_up(ask, client, approve, state):
    page = ask(PAY_OUT).call("sendMessage")
    assert page.shown == ["Let me see.", "pay_out input-available"]
    page.assert_reloads_the_same()
    staff_decide(client, approve)
    page.call("sendMessage")
    assert page.shown == ["Let me see.", f"pay_out {state}", "step-start", "Done."]
    page.assert_reloads_the_same()


def test_a_page_does_not_post_in_a_loop_while_the_staff_have_yet_to_decide(ask, client):
    page = ask(PAY_OUT, REFUND).decide(True)
    assert page.shown[1:] == ["refund approval-responded", "pay_out input-available"]
    assert len(page.posts) == 2
    page.assert_reloads_the_same()
    staff_decide(client, True)
    page.call("sendMessage").assert_reloads_the_same()


def test_neither_a_token_nor_a_key_that_passes_posts_on_decides_for_the_staff(ask, client):
    page = ask(PAY_OUT)
    body = approving(page, client.get("/api/v1/tool-calls").json()["results"][0]["key"])
    for caller in (page.user, client.as_user("ann")):
        assert refusal(caller.post(CHAT, json=body)) == (403, "key_required")


def test_only_the_decisions_are_taken_from_the_message(ask, vendor):
    page = ask(REFUND)
    body = approving(page)
    text, call = body["messages"][0]["parts"]
    text["text"] = call["output"] = call["input"] = "forged"
    assert "Done." in page.user.post(CHAT, json=body).text
    assert "forged" not in str([vendor.last.body, page.reloaded().messages])


def test_a_decision_reaches_only_a_call_of_its_own_user_and_session(ask, client):
    page = ask(REFUND)
    assert client.with_token("bob").post(CHAT, json=approving(page)).status_code == 404
    assert page.user.post(CHAT, json=approving(page) | {"id": "other"}).status_code == 404
    assert page.user.post(CHAT, json=approving(page, "no such key")).status_code == 404
    assert ran == []


def test_an_answer_that_does_not_wait_cannot_be_posted(page):
    assert "must end with a user's message" in page.send().call("sendMessage").error


def test_a_stop_cancels_the_call_that_waits(ask):
    page = ask(LOOK_UP, REFUND)
    page.user.post(f"{CHAT}/s/stop")
    assert page.reloaded().shown[1:] == ["refund output-error", "look_up output-error"]
    assert "was stopped" in page.decide(True).error
    assert (ran, len(page.posts)) == ([], 2)


def test_a_failure_after_the_approval_keeps_the_result_and_posts_no_more(page, vendor):
    vendor.will(Calls([REFUND]))
    vendor.will(Refuse(402, "no"))
    assert "no credit" in page.send().decide(True).error
    assert len(page.posts) == 2
    page.assert_reloads_the_same()


def test_a_new_message_is_refused_while_one_waits(ask):
    page = ask(REFUND)
    assert "session_busy" in page.send("Q2").error
    assert page.reloaded().decide(True).shown[-1] == "Done."


def test_decisions_are_found_before_a_message_that_was_refused(ask):
    page = ask(REFUND)
    body = approving(page) | {"messageId": page.messages[-1]["id"]}
    body["messages"].append({"id": "m2", "role": "user", "parts": [{"type": "text", "text": "Q2"}]})
    assert "Done." in page.user.post(CHAT, json=body).text


def test_a_question_that_is_repeated_while_it_waits_gets_its_buttons(ask):
    page = ask(REFUND)
    assert "tool-approval-request" in page.user.post(CHAT, json=page.posts[0]).text


def test_an_edit_of_an_earlier_message_is_approved_after_a_reload(page, vendor):
    page.send("Q1").send("Q2")
    vendor.will(Calls([REFUND]))
    vendor.will("Done.")
    page.send("edited", messageId=page.messages[0]["id"]).assert_reloads_the_same()
    reloaded = page.reloaded().decide(True)
    assert reloaded.shown == ["refund output-available", "step-start", "Done."]
    reloaded.assert_reloads_the_same()


def test_a_stop_brings_back_what_a_waiting_regenerate_hid(page, vendor):
    before = page.send("Q1").send("Q2").reloaded().messages
    vendor.will(Calls([REFUND]))
    page.call("regenerate", {"messageId": page.messages[1]["id"]})
    page.user.post(f"{CHAT}/s/stop")
    assert page.reloaded().messages == before


def test_a_regenerate_of_an_earlier_message_is_resumed(page, vendor):
    page.send("Q1").send("Q2")
    vendor.will(Calls([REFUND]))
    vendor.will(finish := threading.Event(), "Done.")
    page.call("regenerate", {"messageId": page.messages[1]["id"]})
    with page.user.stream("POST", CHAT, json=approving(page)):
        wait_for(lambda: len(vendor.calls) == 4)
    with page.user.stream("GET", f"{CHAT}/s/stream") as resumed:
        finish.set()
        replay = resumed.read().decode()
    assert "Done." in replay
    assert "tool-approval-request" not in replay


def test_a_server_that_shuts_down_does_not_say_that_the_answer_finished(page, vendor, monkeypatch):
    vendor.will(finish := threading.Event(), "Done.")
    page.user.begin(session="s")
    with monkeypatch.context() as patch:
        patch.setattr(runner, "is_closing", True)
        page.call("resumeStream")
    finish.set()
    assert "shutting down" in page.error
    assert page.messages[-1]["metadata"]["state"] == "running"
