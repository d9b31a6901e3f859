"""The chat page when a vendor, a stream or the hub breaks, and what the user had typed."""

import threading

from tests.admin.shop import calling
from tests.support.fake_vendor import CUT, Think
from tests.web.actions import ask, press


def test_text_that_a_vendor_broke_off_is_withdrawn(chat, expect, vendor, handled):
    vendor.will(Think("kept"), calling("ship", text="🦊🦊 Shipping."))
    vendor.will(Think("lost"), "Half a sen", cut := threading.Event(), CUT)
    vendor.will("A whole sentence.", end := threading.Event())
    ask(chat, "Q")
    expect(chat.locator(".answer")).to_have_text(["🦊🦊 Shipping.", "Half a sen"])
    cut.set()
    expect(chat.locator(".answer")).to_have_text(["🦊🦊 Shipping.", "A whole sentence."])
    expect(chat.locator(".reasoning p")).to_have_text(["kept"])
    end.set()
    expect(chat.locator("article footer")).to_be_visible()


def test_a_re_answer_recovers_too(chat, expect, vendor):
    ask(chat, "Q")
    expect(chat.locator(".answer")).to_have_text("re: Q")
    vendor.will("Half", cut := threading.Event(), CUT)
    vendor.will("Whole.")
    press(chat, "Regenerate")
    expect(chat.locator(".answer")).to_have_text("Half")
    cut.set()
    expect(chat.locator(".answer")).to_have_text("Whole.")


def test_a_stream_with_no_last_event_goes_on_from_where_it_ended(chat, expect):
    def without_the_last_event(route):
        whole = route.fetch()
        route.fulfill(response=whole, body=whole.text().rpartition("\n\nid: ")[0] + "\n\n")

    chat.route("**/events", without_the_last_event, times=1)
    with chat.expect_request(lambda request: "last-event-id" in request.headers):
        ask(chat, "Q")
    expect(chat.locator("article footer")).to_be_visible()
    expect(chat.locator(".answer")).to_have_text("re: Q")


def test_a_hub_that_is_away_is_reported_and_waited_for(chat, expect):
    chat.route("**/events", lambda route: route.abort())
    ask(chat, "Q")
    expect(chat.locator(".connection")).to_contain_text("cannot be reached")
    chat.unroute("**/events")
    expect(chat.locator(".answer")).to_have_text("re: Q")
    expect(chat.locator(".connection")).to_be_hidden()


def test_a_regenerate_whose_reply_was_lost_is_asked_once(chat, expect, vendor):
    ask(chat, "Q")
    chat.route("**/regenerate", lambda route: (route.fetch(), route.abort()), times=1)
    press(chat, "Regenerate")
    press(chat, "Try again")
    expect(chat.locator(".versions")).to_have_text("2 / 2")
    assert len(vendor.calls) == 2


def test_a_question_and_an_edit_outlive_a_rating_and_a_reload(chat, expect):
    ask(chat, "Q")
    press(chat, "Edit the question")
    chat.get_by_label("Edited question").fill("half an edit")
    chat.get_by_label("Question", exact=True).fill("half a question")
    press(chat, "Good answer")
    expect(chat.get_by_label("Good answer")).to_have_attribute("aria-pressed", "true")
    chat.reload()
    expect(chat.get_by_role("textbox", name="Edited question")).to_have_value("half an edit")
    expect(chat.get_by_label("Question", exact=True)).to_have_value("half a question")


def test_a_suggested_question_leaves_the_draft(chat, expect, make_agent):
    make_agent(suggested_questions=["Open today?"])
    chat.get_by_label("Question", exact=True).fill("mine")
    chat.reload()
    press(chat, "Open today?")
    expect(chat.locator(".answer")).to_have_text("re: Open today?")
    expect(chat.get_by_label("Question", exact=True)).to_have_value("mine")


def test_no_draft_is_left_after_signing_out(chat, expect):
    chat.get_by_label("Question", exact=True).fill("private")
    press(chat, "Sign out")
    expect(chat.locator("#sign-in")).to_be_visible()
    assert "private" not in chat.evaluate("JSON.stringify(sessionStorage)")
