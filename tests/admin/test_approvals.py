import re
import threading

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Permission
from django.db.backends.utils import CursorWrapper

from chats.admin import call_lists, transcript
from chats.models import ChatInfo
from hub.tenants.models import Tenant
from sessions.models import SessionInfo
from tests.admin.shop import CONFIGS, calling
from tests.support.client import CHATS, AdminClient

QUEUE = "/admin/chats/toolcall/"

pytestmark = pytest.mark.usefixtures("handled")


@pytest.fixture
def ask_for(client, vendor):
    """Makes a chat that calls a tool, and returns the chat's address and the call's key."""

    def ask(tool="refund", question="Q", asker=client, session="", **arguments):
        vendor.will(calling(tool, **arguments))
        chat = asker.chat(question, session=session)
        return f"{CHATS}/{chat['id']}", chat["tool_calls"][0]["key"]

    return ask


@pytest.fixture
def login_with(server_url, client, django_user_model):
    with AdminClient(server_url) as browser:

        def log_in(*codenames):
            login = django_user_model.objects.create_user("sam", password="pw", is_staff=True)
            login.user_permissions.set(Permission.objects.filter(codename__in=codenames))
            browser.submit("/admin/login/", username="sam", password="pw")
            return browser

        yield log_in


def post_decision(admin, key, verdict, reason=""):
    fields = {"verdict": verdict, "reason": reason, **admin.hidden_fields("/admin/")}
    return admin.post(f"{QUEUE}{key}/decide/", data=fields)


def decide(admin, key, verdict, reason=""):
    """Returns the page that the decision leads to."""
    response = post_decision(admin, key, verdict, reason)
    assert (response.status_code, response.headers["Location"]) == (302, QUEUE)
    return admin.get(QUEUE).text


def keys_on(page):
    return re.findall(r"Key ([0-9a-f]{32})", page)


def keys_on_every_page(admin, show):
    keys, query = [], [f"?show={show}"]
    while query:
        page = admin.get(QUEUE + query[0].replace("&amp;", "&")).text
        keys += keys_on(page)
        query = re.findall(r'href="([^"]+)">Next page', page)
    return keys


def transcript_address():
    return f"/admin/hub_sessions/sessioninfo/{SessionInfo.objects.get().pk}/change/"


def test_the_queue_has_every_tenants_calls_oldest_first(
    admin, ask_for, other_tenant, make_agent, monkeypatch
):
    monkeypatch.setattr(call_lists, "CALLS_PER_PAGE", 2)
    make_agent(tenant=Tenant.objects.get(name="other"), **CONFIGS)
    keys = [ask_for()[1], ask_for(asker=other_tenant)[1], ask_for()[1]]
    assert keys_on_every_page(admin, "waiting") == keys


def test_a_waiting_call_is_shown_with_its_context_as_text(admin, ask_for, client):
    ask_for(question="<i>broken</i>", asker=client.as_user("<i>ann"), note="<i>a\u202eb")
    page = admin.get(QUEUE).text
    assert "&lt;i&gt;ann · agent test · tenant default" in page
    assert "&lt;i&gt;broken" in page
    assert "&lt;i&gt;a\\u202eb" in page
    assert "Has waited 0" in page
    assert "<i>" not in page


def test_arguments_with_a_lone_surrogate_do_not_break_the_transcript(admin, ask_for):
    ask_for(note="\ud800")
    assert "\\ud800" in admin.get(transcript_address()).text


def test_a_waiting_re_answer_is_shown_with_its_edited_question(admin, client, vendor):
    chat = client.chat("first wording")
    vendor.will(calling("refund"))
    client.post(f"{CHATS}/{chat['id']}/regenerate", json={"content": "second wording"})
    assert "second wording" in admin.get(QUEUE).text


def test_an_approval_runs_the_tool_and_ends_the_answer(admin, ask_for, client, handled):
    chat, key = ask_for()
    assert "Approved the call of refund." in decide(admin, key, "approve")
    assert client.events(chat)[-1].data["answer"] == "re: refunded 7"
    assert handled == [7]


def test_the_model_is_told_the_reason_for_a_denial(admin, ask_for, client, handled):
    chat, key = ask_for()
    decide(admin, key, "deny", "Too old.")
    assert client.events(chat)[-1].data["answer"].endswith("Too old.")
    assert handled == []


def test_a_later_decision_is_told_that_the_first_stands(admin, ask_for, client, handled):
    chat, key = ask_for()
    decide(admin, key, "deny")
    assert "already denied by admin" in decide(admin, key, "approve")
    assert client.events(chat)[-1].data["tool_calls"][0]["state"] == "denied"
    assert LogEntry.objects.count() == 1


def test_a_decision_after_stop_is_told_so(admin, ask_for, client):
    chat, key = ask_for()
    client.post(f"{chat}/stop")
    assert "its turn was stopped" in decide(admin, key, "approve")


def test_a_call_that_waits_for_the_user_is_not_the_staffs(admin, ask_for, client):
    chat, key = ask_for("cancel", note='"approval":"staff"', approval="staff")
    page = decide(admin, key, "approve")
    assert "not the staff&#x27;s to decide" in page
    assert keys_on(page) == []
    assert client.get(chat).json()["state"] == "waiting"


def test_a_call_of_a_deleted_chat_cannot_be_decided(admin, ask_for, client):
    chat, key = ask_for()
    client.delete(chat)
    assert "There is no such call" in decide(admin, key, "approve")


def test_a_bad_decision_names_its_field_and_decides_nothing(admin, ask_for):
    _, key = ask_for()
    assert "verdict: Select a valid choice" in decide(admin, key, "perhaps")
    assert "reason: Ensure this value has at most 1000" in decide(admin, key, "deny", "x" * 1001)
    assert keys_on(admin.get(QUEUE).text) == [key]


def test_a_bad_address_of_a_list_names_its_parameter(admin):
    response = admin.get(QUEUE, params={"cursor": "x"})
    assert (response.status_code, response.text) == (400, "cursor: Enter a whole number.")


def test_a_decision_needs_a_post_with_a_csrf_token(admin, ask_for):
    address = f"{QUEUE}{ask_for()[1]}/decide/"
    assert admin.get(address, params={"verdict": "approve"}).status_code == 405
    assert admin.post(address, data={"verdict": "approve"}).status_code == 403


def test_the_permissions_for_chats_do_not_open_the_queue(login_with, ask_for):
    sam = login_with("view_chatinfo", "change_chatinfo")
    assert sam.get(QUEUE).status_code == 403
    assert post_decision(sam, ask_for()[1], "approve").status_code == 403
    assert QUEUE not in sam.get("/admin/").text


def test_the_permission_to_view_calls_decides_none(login_with, ask_for):
    sam, (_, key) = login_with("view_toolcall"), ask_for()
    page = sam.get(QUEUE).text
    assert keys_on(page) == [key]
    assert 'name="verdict"' not in page
    assert post_decision(sam, key, "approve").status_code == 403


def test_the_permission_to_decide_is_enough_by_itself(login_with, ask_for):
    sam = login_with("decide_toolcall")
    decide(sam, ask_for()[1], "approve")
    assert "Approved by sam" in sam.get(QUEUE, params={"show": "decided"}).text


def test_the_log_has_no_text_of_a_decided_call(admin, ask_for, client):
    _, key = ask_for(question="private", asker=client.as_user("private"), note="private")
    decide(admin, key, "deny", "private")
    entry = LogEntry.objects.values("object_repr", "change_message").get()
    assert re.fullmatch(r"tool call \d+", entry["object_repr"])
    assert entry["change_message"] == "Denied."


def test_the_home_page_counts_only_the_calls_that_wait_for_the_staff(admin, ask_for):
    for tool in ("refund", "refund", "cancel", "ship"):
        ask_for(tool)
    assert "waiting for approval: <b>2</b>" in admin.get("/admin/").text


def test_a_call_whose_outcome_is_unknown_is_listed(admin, ask_for, settings):
    ask_for("ship")
    settings.HUB_TOOL_TIMEOUT = 0.05
    _, key = ask_for("hang")
    assert keys_on_every_page(admin, "unknown") == [key]


def test_the_list_of_decided_calls_has_only_those_and_the_newest_first(
    admin, ask_for, client, monkeypatch
):
    monkeypatch.setattr(call_lists, "CALLS_PER_PAGE", 1)
    decided = []
    for verdict in ("approve", "deny"):
        chat, key = ask_for()
        decide(admin, key, verdict)
        client.events(chat)
        decided.append(key)
        ask_for("ship")
    client.post(f"{ask_for()[0]}/stop")
    assert keys_on_every_page(admin, "decided") == decided[::-1]


def test_the_transcript_and_the_receipt_show_a_calls_state_key_and_decision(admin, ask_for):
    _, key = ask_for()
    decide(admin, key, "deny", "Too old.")
    receipt = f"/admin/chats/chatinfo/{ChatInfo.objects.get().pk}/change/"
    for page in (admin.get(transcript_address()).text, admin.get(receipt).text):
        assert keys_on(page) == [key]
        assert "denied, and did not run" in page
        assert "Denied by admin: “Too old.”" in page


def test_the_transcript_has_text_and_calls_in_order(admin, ask_for):
    _, key = ask_for("ship", text="Shipping.")
    page = admin.get(transcript_address()).text
    assert page.index("Shipping.") < page.index(key) < page.index("re: shipped 7")


def test_the_link_opens_the_page_of_the_transcript_that_has_the_call(
    admin, ask_for, client, monkeypatch
):
    monkeypatch.setattr(transcript, "CHATS_PER_PAGE", 1)
    client.chat(session="s")
    _, key = ask_for(session="s")
    link = re.search(r'href="([^"]+)">Open the conversation', admin.get(QUEUE).text)[1]
    assert keys_on(admin.get(link).text) == [key]


def test_the_transcript_and_the_queue_make_no_query_for_each_chat(
    admin, ask_for, client, vendor, monkeypatch
):
    queries, execute = [], CursorWrapper._execute

    def noting(cursor, sql, *rest):
        if threading.current_thread().name.startswith("admin") and "chat_" in sql:
            queries.append(sql)
        return execute(cursor, sql, *rest)

    def queries_after_one_more_chat():
        chat, _ = ask_for("ship", session="s")
        vendor.will(calling("refund"))
        waiting = client.post(f"{chat}/regenerate", json={}).json()["tool_calls"][0]["key"]
        client.post(f"/api/v1/tool-calls/{waiting}/decision", json={"approve": True})
        client.events(chat)
        queries.clear()
        admin.get(transcript_address()).raise_for_status()
        admin.get(QUEUE, params={"show": "decided"}).raise_for_status()
        return len(queries)

    monkeypatch.setattr(CursorWrapper, "_execute", noting)
    assert queries_after_one_more_chat() == queries_after_one_more_chat() > 0
