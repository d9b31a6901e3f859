import threading

from agents.models import AgentInfo
from chats.models import ChatInfo
from tests.support.fake_vendor import Calls, Refuse, Think
from tests.web.actions import ask, press


def test_a_reload_in_mid_answer_carries_on(chat, expect, vendor, client):
    vendor.will(
        Think("pondering"),
        "one\n\ntwo\n\n**bold**\n\n",
        go := threading.Event(),
        "```py\nx = 1\n```",
    )
    ask(chat, "Q")
    expect(chat.locator(".answer strong")).to_have_text("bold")
    chat.reload()
    expect(chat.locator(".answer strong")).to_have_text("bold")
    go.set()

    expect(chat.locator("article footer")).to_be_visible()
    press(chat, "Copy the code")
    assert chat.evaluate("navigator.clipboard.readText()") == "x = 1\n"
    expect(chat.locator(".answer p")).to_have_text(["one", "two", "bold"])
    expect(chat.get_by_text("pondering")).to_be_hidden()
    assert client.key not in chat.evaluate("JSON.stringify(localStorage)")


def test_stop_regenerate_edit_switch_and_rate(chat, expect, vendor):
    vendor.will("so far", 600)
    ask(chat, "Q")
    expect(chat.locator(".answer")).to_have_text("so far")
    press(chat, "Stop")
    press(chat, "Regenerate")
    expect(chat.locator(".versions")).to_have_text("2 / 2")
    press(chat, "Edit the question")
    chat.get_by_label("Edited question").fill("Q2")
    chat.keyboard.press("Enter")
    expect(chat.locator(".versions")).to_have_text("3 / 3")
    press(chat, "Earlier version")
    expect(chat.locator(".answer")).to_have_text("re: Q")
    press(chat, "Good answer")

    expect(chat.get_by_label("Good answer")).to_have_attribute("aria-pressed", "true")
    assert list(ChatInfo.objects.values_list("version", "rating")) == [(2, "up")]


def test_an_error_is_in_plain_words_with_a_retry(chat, expect, vendor):
    vendor.will(Refuse(402, "no"))
    ask(chat, "Q")
    expect(chat.locator("article .problem")).to_contain_text("no credit")
    press(chat, "Try again")
    expect(chat.locator(".answer")).to_have_text("re: Q")


def test_a_question_whose_reply_was_lost_is_asked_once(chat, expect, vendor):
    chat.route("**/api/v1/chats", lambda route: (route.fetch(), route.abort()), times=1)
    ask(chat, "Q")
    expect(chat.get_by_role("alert")).to_contain_text("cannot be reached")
    press(chat, "Try again")
    expect(chat.locator(".answer")).to_have_text("re: Q")
    assert len(vendor.calls) == 1


def test_model_output_is_never_live(chat, expect, vendor):
    elsewhere = vendor.url("pixel")
    vendor.will(
        f'<img src="{elsewhere}" onerror="alert(1)"> ![x]({elsewhere}) [y](javascript:alert(1))'
    )
    ask(chat, "<b>Q</b>")
    expect(chat.locator(".answer")).to_contain_text("<img src=")
    assert chat.locator("#app :is(img, b, [href^=javascript])").count() == 0


def test_enter_during_composition_does_not_send(chat, expect):
    box = chat.get_by_label("Question", exact=True)
    box.fill("你")
    keyboard = chat.context.new_cdp_session(chat)
    keyboard.send(
        "Input.imeSetComposition", {"text": "hao", "selectionStart": 3, "selectionEnd": 3}
    )
    keyboard.send(
        "Input.dispatchKeyEvent",
        {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229},
    )
    keyboard.send("Input.insertText", {"text": "好"})
    chat.keyboard.press("Enter")
    expect(chat.locator(".question")).to_have_text(["你好"])


def test_sessions_on_a_phone(chat, expect, client):
    chat.set_viewport_size({"width": 360, "height": 700})
    client.as_user("demo").chat("About 狐狸 " + "x" * 200)
    press(chat, "Conversations")
    chat.get_by_label("Search chats").fill("狐狸")
    chat.locator("#sessions a").click()
    expect(chat.locator(".answer")).to_contain_text("re: About")
    assert chat.evaluate("document.documentElement.scrollWidth") == 360

    chat.on("dialog", lambda dialog: dialog.accept())
    press(chat, "This conversation")
    press(chat, "Delete")
    expect(chat.locator("#welcome")).to_be_visible()
    assert ChatInfo.objects.get().status == 1


def test_an_admin_edits_an_agent_and_chats_with_it(page, expect, admin, vendor, make_agent):
    make_agent("unready", vendor="nobody")
    make_agent(greeting="\nStarts on line two")
    page.goto("/")
    page.get_by_label("Admin name").fill("admin")
    page.get_by_label("Password").fill("password")
    press(page, "Sign in")
    expect(page.locator("optgroup[label='Not ready']")).to_contain_text("unready")

    page.goto(f"/admin/agents/agentinfo/{AgentInfo.objects.get(agent_id='test').pk}/change/")
    page.get_by_label("System prompt").fill("Serve {{shop}}.")
    page.get_by_label("Variables").fill("shop")
    page.get_by_label("Suggested questions").fill("Open today?")
    page.get_by_label("Temperature").fill("9")
    press(page, "Save")
    expect(page.get_by_label("Temperature")).to_have_attribute("aria-invalid", "true")
    page.get_by_label("Temperature").fill("1")
    press(page, "Save")
    assert AgentInfo.objects.get(agent_id="test").configs["greeting"] == "\nStarts on line two"

    page.goto("/")
    page.get_by_label("Agent").select_option("test")
    page.get_by_label("shop").fill("the bakery")
    press(page, "Open today?")
    expect(page.locator(".answer")).to_have_text("re: Open today?")
    assert vendor.last.texts[0] == "Serve the bakery."


def test_the_api_reference_needs_no_network(page, expect):
    page.goto("/api/docs")
    expect(page.get_by_text("Ask an agent")).to_be_visible()


def test_files_sources_and_tools(chat, expect, vendor, make_agent, settings):
    settings.HUB_TOOLS = ["tests.capabilities.test_tools.add"]
    make_agent(tools=["add"])
    chat.locator("#files").set_input_files({"name": "bad.pdf", "mimeType": "", "buffer": b"%PDF-"})
    expect(chat.get_by_role("alert")).to_contain_text("bad.pdf is damaged")
    chat.locator("#files").set_input_files(
        {"name": "notes.txt", "mimeType": "", "buffer": b"two and two"}
    )
    expect(chat.locator("#extras")).to_have_text("notes.txt ×")
    vendor.will(Calls([("add", {"a": 2, "b": 2})]))
    ask(chat, "Q")

    expect(chat.locator(".answer")).to_have_text("re: 4")
    expect(chat.locator(".given")).to_have_text("notes.txt")
    expect(chat.locator(".call summary")).to_have_text("Used add")
    expect(chat.locator(".sources")).to_contain_text("notes.txt")
