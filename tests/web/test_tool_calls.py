import threading

import pytest

from chats.models import Part
from tests.admin.shop import calling
from tests.support.client import CHATS
from tests.support.fake_vendor import Calls, Think
from tests.web.actions import ask, press

pytestmark = pytest.mark.usefixtures("handled")


@pytest.fixture
def waiting(chat, expect, vendor):
    """The page, with a call that waits for its user."""
    vendor.will(calling("cancel"))
    ask(chat, "Q")
    expect(chat.get_by_role("button", name="Approve")).to_be_visible()
    return chat


def decide_elsewhere(client, *, approve):
    key = Part.objects.get(state="waiting").key
    decision = f"/api/v1/tool-calls/{key}/decision"
    client.as_user("demo").post(decision, json={"approve": approve}).raise_for_status()


def before_the_decision_arrives(page, action):
    page.route("**/decision", lambda route: (action(), route.continue_()))


def test_parts_keep_their_order_live_and_after_a_reload(chat, expect, vendor):
    vendor.will(Think("first"), calling("ship", text="Shipping."))
    vendor.will(Think("second"), "Done.", go := threading.Event())
    in_order = ["Reasoningfirst", "Shipping.", "Used ship", "Reasoningsecond", "Done."]
    shown = chat.locator(".parts > :not(.call), .call summary")
    ask(chat, "Q")
    expect(shown).to_have_text(in_order)
    go.set()
    expect(chat.locator("article footer")).to_be_visible()
    chat.reload()
    expect(shown).to_have_text(in_order)


def test_arguments_are_shown_as_text_and_exactly(chat, expect, vendor):
    long_id = 12345678901234567891
    vendor.will(Calls([("cancel", {"note": "<b>a\u202eb"}), ("cancel", {"order": long_id})]))
    ask(chat, "Q")
    expect(chat.locator(".arguments dd")).to_have_text("<b>a\\u202eb")
    expect(chat.get_by_text(str(long_id))).to_be_visible()


def test_a_call_is_approved_by_keyboard_alone(waiting, expect, handled):
    for name in ("Ask about a web page", "Attach files", "Approve"):
        waiting.keyboard.press("Shift+Tab")
        expect(waiting.get_by_role("button", name=name)).to_be_focused()
    waiting.keyboard.press("Enter")
    expect(waiting.locator(".answer")).to_have_text("re: cancelled 7")
    expect(waiting.locator(".call summary")).to_be_focused()
    assert handled == [7]


def test_a_typed_reason_outlives_a_reload_and_goes_with_the_denial(waiting, expect, handled):
    waiting.get_by_label("Reason").fill("Wrong order.")
    waiting.keyboard.press("Enter")
    waiting.reload()
    press(waiting, "Deny")
    expect(waiting.locator(".call summary")).to_have_text("cancel was denied, and did not run")
    expect(waiting.locator(".answer")).to_contain_text("Wrong order.")
    assert handled == []


def test_a_double_click_decides_one_call_once(chat, expect, vendor, handled):
    vendor.will(Calls([("cancel", {"order": 1}), ("cancel", {"order": 2}), ("ship", {"order": 3})]))
    ask(chat, "Q")
    chat.get_by_role("button", name="Approve").first.dblclick()
    held = "will run once the other calls are decided"
    expect(chat.locator(".call summary")).to_have_text(
        [f"cancel {held}", "cancel needs your approval", f"ship {held}"]
    )
    press(chat, "Deny")
    expect(chat.locator("article footer")).to_be_visible()
    assert sorted(handled) == [1, 3]


def test_a_decision_made_elsewhere_is_picked_up(waiting, expect, client):
    decide_elsewhere(client, approve=True)
    expect(waiting.locator(".answer")).to_have_text("re: cancelled 7")
    expect(waiting.get_by_role("button", name="Approve")).to_be_hidden()


def test_an_approval_that_comes_second_shows_the_denial(waiting, expect, client):
    before_the_decision_arrives(waiting, lambda: decide_elsewhere(client, approve=False))
    press(waiting, "Approve")
    expect(waiting.locator(".call summary")).to_have_text("cancel was denied, and did not run")
    expect(waiting.locator(".refusal")).to_have_text("This call has been denied already.")


def test_an_approval_after_stop_shows_the_cancellation(waiting, expect, client):
    stop = f"{CHATS}/{Part.objects.get(state='waiting').chat.chat_id}/stop"
    before_the_decision_arrives(waiting, lambda: client.as_user("demo").post(stop))
    press(waiting, "Approve")
    expect(waiting.locator(".call summary")).to_have_text("cancel was cancelled, and did not run")
    expect(waiting.locator(".refusal")).to_contain_text("its turn was stopped")


def test_stop_cancels_a_waiting_turn_and_keeps_the_next_question(waiting, expect):
    ask(waiting, "next")
    expect(waiting.get_by_text("The last answer has not ended")).to_be_visible()
    press(waiting, "Stop")
    expect(waiting.locator(".call summary")).to_have_text("cancel was cancelled, and did not run")
    waiting.keyboard.press("Enter")
    expect(waiting.locator(".answer")).to_have_text("re: next")


def test_the_staffs_approval_in_admin_reaches_a_reloaded_page(chat, expect, vendor, admin):
    vendor.will(calling("refund"))
    ask(chat, "Q")
    expect(chat.locator("#title")).to_have_text("Q")
    chat.reload()
    expect(chat.locator(".call summary")).to_have_text("refund is waiting for the staff's approval")
    expect(chat.get_by_role("button", name="Approve")).to_be_hidden()

    staff = chat.context.browser.new_page(base_url=str(admin.base_url))
    login = {"name": "sessionid", "value": admin.cookies["sessionid"], "url": str(admin.base_url)}
    staff.context.add_cookies([login])
    staff.goto("/admin/")
    staff.get_by_role("link", name="Tool calls waiting for approval: 1").click()
    staff.get_by_label("Reason").fill("Fair.")
    staff.keyboard.press("Enter")  # This must not press Deny, which is the first button.
    press(staff, "Approve")
    expect(staff.get_by_text("Approved the call of refund.")).to_be_visible()
    expect(chat.locator(".answer")).to_have_text("re: refunded 7", timeout=20_000)
    expect(chat.locator(".explanation")).to_have_text("The staff approved it. Reason: Fair.")


def test_an_unknown_outcome_is_said_while_the_answer_still_runs(chat, expect, vendor, settings):
    settings.HUB_TOOL_TIMEOUT = 0.3
    vendor.will(calling("hang"))
    vendor.will("Sorry.", 600)
    ask(chat, "Q")
    expect(chat.locator(".call summary")).to_have_text("The outcome of hang is unknown")
    expect(chat.get_by_text("may or may not have taken effect")).to_be_visible()
    press(chat, "Stop")


def test_a_replayed_result_says_that_the_tool_did_not_run_again(chat, expect, vendor, handled):
    vendor.will(calling("ship"))
    ask(chat, "Q")
    expect(chat.locator(".answer")).to_have_text("re: shipped 7")
    vendor.will(calling("ship"))
    press(chat, "Regenerate")
    expect(chat.locator(".call summary")).to_have_text("Reused the earlier result of ship")
    assert handled == [7]


@pytest.fixture
def waiting_again(chat, expect, vendor):
    """The page, with a re-answer that waits for its user."""
    ask(chat, "Q")
    expect(chat.locator(".answer")).to_have_text("re: Q")
    vendor.will(calling("cancel"))
    press(chat, "Regenerate")
    expect(chat.get_by_role("button", name="Approve")).to_be_visible()
    return chat


def test_a_waiting_re_answer_is_approved_after_a_reload(waiting_again, expect):
    waiting_again.reload()
    press(waiting_again, "Approve")
    expect(waiting_again.locator(".versions")).to_have_text("2 / 2")
    expect(waiting_again.locator(".answer")).to_have_text("re: cancelled 7")


def test_a_stopped_re_answer_leaves_the_answer_and_shows_its_calls(waiting_again, expect):
    press(waiting_again, "Stop")
    expect(waiting_again.locator(".answer")).to_have_text("re: Q")
    expect(waiting_again.locator(".set-aside summary")).to_contain_text("cancel was cancelled")
