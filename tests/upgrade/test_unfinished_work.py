"""What a release had not finished when it was killed is finished after the upgrade."""

import pytest
from standardwebhooks import Webhook

from tests.support.processes import wait_for
from tests.upgrade.scenario import BASES

pytestmark = pytest.mark.standalone


def test_a_pending_title_is_written(pat):
    # The fake vendor answers with "re: " and what it was asked.
    wait_for(lambda: pat.get("/api/v1/sessions/untitled").json()["name"].startswith("re: "))


def test_a_pending_summary_is_written(pat):
    export = "/api/v1/sessions/unsummarised/export?format=json"
    [summary] = wait_for(lambda: pat.get(export).json().get("summaries"))
    assert "Round 20" in summary["text"]


def test_a_queued_document_is_indexed_and_a_deleted_one_leaves_the_index(hub):
    acme, base = hub.client("acme"), f"{BASES}/{hub.facts['acme_base']}"
    wait_for(lambda: acme.get(f"{base}/documents").json()["results"][0]["state"] == "ready")
    found = acme.post(f"{base}/search", json={"query": "bakery prices"}).json()["results"]
    assert [passage["document"] for passage in found] == ["parking.txt"]


def test_a_pending_webhook_is_delivered_and_signed_with_the_old_secret(hub):
    def completions():
        events = [Webhook(hub.facts["webhook_secret"]).verify(*each) for each in hub.webhooks]
        return [event for event in events if event["type"] == "chat.completed"]

    [event] = wait_for(completions)
    assert (event["user"], event["data"]["answer"]) == ("pat", "re: Tell my server 📣")


def test_a_deleted_documents_file_is_discarded(hub):
    name = hub.facts["discarded_document"]
    assert list(hub.snapshot.folder.rglob(name))
    wait_for(lambda: not list(hub.data_folder.rglob(name)))


def test_a_turn_that_was_running_is_interrupted_and_its_session_goes_on(hub, pat):
    chat = hub.facts["killed_chat"]
    # On MySQL another host might be running it, so the hub first waits for its lease to end.
    wait_for(lambda: pat.get(chat).json()["state"] != "running", seconds=60)
    ended = pat.get(chat).json()
    assert (ended["state"], ended["answer"]) == ("interrupted", "Half an ans")
    pat.chat("After the crash", session="killed")
    texts = hub.call_ending_with("After the crash").texts
    assert texts == ["Before the crash", "re: Before the crash", "After the crash"]
