"""What a release stored reads back the same."""

import re

import pytest

from tests.support.client import refusal
from tests.support.processes import wait_for
from tests.upgrade.reading import differences
from tests.upgrade.scenario import BASES, CONTRACT, IMAGE, STORED_VENDOR_KEY

pytestmark = pytest.mark.standalone

REORDERED = "/vercel/clerk/chat/tools/messages"  # The release put all text after the calls.


def test_every_route_still_gives_all_that_the_release_gave(hub):
    found = [
        difference
        for old, new in zip(hub.snapshot.reads, hub.first_answers, strict=True)
        for difference in differences(old["answer"], new, f"GET {old['path']} ")
        if old["path"] != REORDERED
    ]
    assert not found, "\n".join(found)


def test_a_vercel_message_has_the_same_parts_in_the_order_in_which_they_happened(hub):
    [(old, new)] = [
        (old["answer"]["body"][1]["parts"], new["body"][1]["parts"])
        for old, new in zip(hub.snapshot.reads, hub.first_answers, strict=True)
        if old["path"] == REORDERED
    ]
    reasoning, *calls, text = old
    before, after = ({"type": "text", "text": each} for each in ("Looking. ", "Both have shipped."))
    assert text["text"] == before["text"] + after["text"]
    expected = [reasoning, before, *calls, {"type": "step-start"}, after]
    assert not list(differences(expected, new, REORDERED))


@pytest.mark.parametrize(
    ("name", "content"), [("contract", CONTRACT), ("image", IMAGE)], ids=["text", "image"]
)
def test_a_file_downloads_byte_for_byte(hub, ann, name, content):
    assert ann.get(f"/api/v1/files/{hub.facts['files'][name]}").content == content


def test_the_start_is_not_taken_for_a_first_start(hub):
    assert "first start" not in hub.process.log


def test_the_admins_password_works(hub):
    assert hub.admin().get("/admin/").status_code == 200


def test_admin_opens_every_list_and_its_first_and_last_row(hub):
    admin = hub.admin()
    lists = set(re.findall(r'href="(/admin/\w+/\w+/)"', admin.get("/admin/").text))
    assert "/admin/chats/chatinfo/" in lists
    for path in lists:
        page = admin.get(path).raise_for_status().text
        rows = re.findall(rf'href="({path}\w+/change/)', page)
        for row in {*rows[:1], *rows[-1:]}:
            admin.get(row).raise_for_status()


def test_an_agent_keeps_its_earlier_version(hub):
    history = f"/admin/agents/agentinfo/{hub.facts['concierge_row']}/history/?old=1&new=2"
    assert "First wording." in hub.admin().get(history).text


def test_a_stored_vendor_key_is_decrypted_and_sent_to_its_address(hub, ann):
    assert ann.chat("Which key?", "stored-key")["state"] == "completed"
    headers = hub.call_ending_with("Which key?").headers
    assert headers["Authorization"] == f"Bearer {STORED_VENDOR_KEY}"


def test_a_model_keeps_the_parameters_that_admin_gave_it(hub, ann):
    ann.chat("Which seed?")
    assert hub.call_ending_with("Which seed?").body["seed"] == 7


def test_a_limit_still_refuses(hub):
    assert refusal(hub.client(user="capped").try_chat()) == (429, "limit_reached")


@pytest.mark.parametrize(
    ("query", "document"),
    [("Fridays", "pets.txt"), ("年假", "假期.txt"), ("automobile", "travel.md")],
    ids=["keyword", "chinese", "meaning"],
)
def test_knowledge_is_found(hub, query, document):
    found = hub.client().post(f"{BASES}/{hub.facts['base']}/search", json={"query": query})
    assert found.json()["results"][0]["document"] == document


def test_a_user_can_be_erased_with_deleted_chats_and_files(hub):
    client = hub.client()
    [file] = client.get("/api/v1/users/cy/export").json()["files"]
    assert list(hub.data_folder.rglob(f"{file['id']}*"))
    client.delete("/api/v1/users/cy").raise_for_status()
    assert client.get("/api/v1/users/cy/export").status_code == 404
    wait_for(lambda: not list(hub.data_folder.rglob(f"{file['id']}*")), what="the file to go")
