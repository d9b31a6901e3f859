"""What a page gets back from /messages, and what it can do with that."""

import base64
import threading

import pytest

from tests.protocols.vercel_pages import Page, node_process
from tests.support.client import events_of
from tests.support.fake_vendor import RESET, Calls, Refuse, Think

CHAT = "/vercel/test/chat"


def refund():
    return "refunded"


def file_part(name="contract.txt", text="Pay in May."):
    url = f"data:text/plain;base64,{base64.b64encode(text.encode()).decode()}"
    return {"type": "file", "mediaType": "text/plain", "filename": name, "url": url}


def file_names(page):
    return [part["filename"] for part in page.messages[0]["parts"] if part["type"] == "file"]


@pytest.fixture(scope="module")
def node():
    with node_process() as process:
        yield process


@pytest.fixture
def page(node, client):
    return Page(node, client.with_token("ann"))


@pytest.fixture
def _refund_needs_approval(client, settings, make_agent):
    settings.HUB_TOOLS = [f"{__name__}.refund"]
    make_agent(tools=["refund"], tool_approval={"refund": "user"})


def test_reasoning_between_texts_reloads_as_it_was_streamed(page, vendor):
    vendor.will("One", 0.2, Think("hm"), "Two")  # What is read at once has its reasoning first.
    page.send().assert_reloads_the_same()


def test_an_answer_of_one_step_begins_with_its_text(page):
    assert page.send().reloaded().shown == ["re: Q"]


def test_a_file_comes_back_as_its_name_and_an_address(page):
    reloaded = page.send(files=[file_part()]).reloaded()
    file, text = reloaded.messages[0]["parts"]
    assert (file | {"url": ""}, text["text"]) == (file_part() | {"url": ""}, "Q")
    assert page.user.get(file["url"]).text == "Pay in May."
    assert reloaded.messages[1] == page.messages[1]


def test_a_message_of_files_alone_gains_no_text(page):
    reloaded = page.call("sendMessage", {"files": [file_part()]}).reloaded()
    assert [part["type"] for part in reloaded.messages[0]["parts"]] == ["file"]


def test_a_name_loses_its_folders_and_control_characters(page):
    page.send(files=[file_part("../a\\合\0同\n.txt"), file_part("")])
    assert file_names(page.reloaded()) == ["合同.txt", "attachment.txt"]


def test_a_failed_turn_keeps_its_file_for_a_regenerate(page, vendor):
    vendor.will(Refuse(400, "no"))
    reloaded = page.send(files=[file_part()]).reloaded().call("regenerate")
    assert "Pay in May." in reloaded.shown[-1]
    assert file_names(page.reloaded()) == ["contract.txt"]


def test_a_turn_that_is_stopped_at_once_keeps_its_file(page, vendor, monkeypatch):
    monkeypatch.setattr("chats.pipeline.retrieval._STOP_GRACE_SECONDS", 60)  # CI may be slow.
    vendor.will(60)
    body = {"id": "s", "messages": [{"id": "m", "role": "user", "parts": [file_part()]}]}
    with page.user.stream("POST", CHAT, json=body) as response:
        page.user.post(f"{CHAT}/s/stop")
        response.read()
    assert file_names(page.reloaded()) == ["contract.txt"]


@pytest.mark.usefixtures("_refund_needs_approval")
def test_a_turn_that_is_stopped_while_it_waits_keeps_its_file(page, vendor):
    vendor.will(Calls([("refund", {})]))
    page.send(files=[file_part()]).user.post(f"{CHAT}/s/stop")
    assert file_names(page.reloaded()) == ["contract.txt"]


@pytest.mark.usefixtures("_refund_needs_approval")
def test_an_edit_that_waits_shows_its_own_file(page, vendor):
    page.send()
    vendor.will(Calls([("refund", {})]))
    page.send("edited", messageId=page.messages[0]["id"], files=[file_part()])
    assert file_names(page.reloaded()) == ["contract.txt"]


def test_an_edit_keeps_a_stored_file_beside_a_new_one(page, vendor):
    reloaded = page.send(files=[file_part()]).reloaded()
    message = reloaded.messages[0]
    files = [message["parts"][0], file_part("annex.txt", "Or in June.")]
    reloaded.send(messageId=message["id"], files=files)
    assert all(text in vendor.last.texts[-1] for text in ("Pay in May.", "Or in June."))
    assert file_names(page.reloaded()) == ["contract.txt", "annex.txt"]


def test_the_same_stored_file_makes_no_edit(page):
    reloaded = page.send(files=[file_part()]).send("Q2").reloaded()
    message = reloaded.messages[0]
    reloaded.send(messageId=message["id"], files=message["parts"][:1])
    assert len(page.reloaded().messages) == 4


def test_another_users_file_cannot_be_named(page, client):
    theirs = client.as_user("bob").upload("secret.txt", "secret").json()["id"]
    page.send(files=[file_part() | {"url": f"/api/v1/files/{theirs}"}])
    assert "file_not_found" in page.error


def test_a_deleted_file_is_left_out(page):
    page.user.delete(page.send(files=[file_part()]).reloaded().messages[0]["parts"][0]["url"])
    assert file_names(page.reloaded()) == []


def test_more_chats_take_no_more_queries(client, vendor, statements, settings, make_agent):
    settings.HUB_TOOLS = [f"{__name__}.refund"]
    make_agent(tools=["refund"])
    file = client.upload("a.txt", "text").json()["id"]

    def queries_after_another_chat():
        vendor.will(Calls([("refund", {})]))
        client.chat(session="s", attachments=[file])
        statements.clear()
        client.get(f"{CHAT}/s/messages")
        return len(statements)

    assert 0 < queries_after_another_chat() == queries_after_another_chat()


def test_text_that_is_withdrawn_ends_the_stream_and_is_not_said_twice(client, vendor):
    vendor.will("Half", break_off := threading.Event(), RESET)
    vendor.will("Whole")
    client.begin(session="s", recover=True)
    with client.stream("GET", f"{CHAT}/s/stream") as response:
        chunks = (event.data for event in events_of(response))
        next(chunk for chunk in chunks if chunk["type"] == "text-delta")
        break_off.set()
        *rest, _ = chunks
    assert [chunk["type"] for chunk in rest] == ["message-metadata", "error"]
