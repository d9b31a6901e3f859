"""A call that needs approval waits in the database, and has one outcome."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.utils import timezone
from standardwebhooks import Webhook

from chats.actions.decide_call import deny_overdue_calls
from chats.models import ChatInfo, Part, Run
from chats.runtime.runner import runner
from hub.usage.models import Limit
from tests.support.client import CHATS, events_of, refusal, text_of
from tests.support.fake_vendor import CLOSE, Calls, Think
from tests.support.processes import wait_for
from tests.support.receiver import http_server
from tests.tools import shop

REFUND = Calls([("refund", {"order": 1})], "May I? ")
CALLS = "/api/v1/tool-calls"


@pytest.fixture(autouse=True)
def _guarded(_shop, make_agent):
    make_agent(tools=shop.NAMES, tool_approval={"refund": "user", "broken_refund": "staff"})


@pytest.fixture
def ann(client):
    return client.with_token("ann")


@pytest.fixture
def waiting(ann, vendor):
    vendor.will(REFUND)
    return ann.chat(session="s")


def decide(client, chat, approve=True, *, call=0, **body):
    key = chat["tool_calls"][call]["key"]
    return client.post(f"{CALLS}/{key}/decision", json={"approve": approve, **body})


def ended(client, chat):
    return client.events(f"{CHATS}/{chat['id']}")[-1].data


def test_the_turn_waits_and_the_tool_does_not_run(ann, waiting):
    [call] = waiting["tool_calls"]
    assert (waiting["state"], call["state"], call["approval"]) == ("waiting", "waiting", "user")
    assert ann.get(f"{CHATS}/{waiting['id']}").json() == waiting
    assert not shop.done


def test_a_waiting_turn_holds_nothing_in_the_process(waiting):
    wait_for(lambda: not runner.turns)
    assert Run.objects.get().worker is None


def test_a_waiting_turn_holds_its_session(ann, waiting):
    assert refusal(ann.try_chat(session="s")) == (409, "session_busy")
    assert refusal(ann.post(f"{CHATS}/{waiting['id']}/regenerate")) == (409, "session_busy")


def test_a_waiting_turn_does_not_count_as_running(ann, waiting, tenant):
    Limit.objects.create(tenant=tenant, kind="simultaneous_turns", amount=1)
    assert ann.chat()["state"] == "completed"


def test_an_approval_runs_the_tool_and_completes_the_turn(ann, vendor, waiting):
    vendor.will("Done.")
    assert decide(ann, waiting).status_code == 200
    chat = ended(ann, waiting)
    assert (chat["state"], chat["answer"], chat["versions"]) == ("completed", "May I? Done.", 1)
    assert shop.done == [("refund", 1, waiting["tool_calls"][0]["key"])]
    assert chat["usage"]["input_tokens"] == 22


def test_a_listener_goes_on_from_the_waiting_event(ann, vendor):
    vendor.will(REFUND)
    vendor.will("Done.")
    before = list(events_of(ann.try_chat(stream=True)))
    decide(ann, chat := before[-1].data)
    after = ann.events(f"{CHATS}/{chat['id']}", before[-1].id)
    assert [event.name for event in (*before, *after)] == [
        *("started", "delta", "tool_call", "waiting"),
        *("tool_decision", "tool_result", "delta", "completed"),
    ]


def test_the_resumed_turn_sends_what_an_unbroken_one_would(client, vendor, make_agent):
    bodies = []
    for user, approvals in [("a", {}), ("b", {"refund": "user"})]:
        prompt = {"system_prompt": "In {{city}}.", "variables": ["city"]}
        make_agent(vendor="doubao", tools=["refund"], tool_approval=approvals, **prompt)
        asking, fields = client.as_user(user), {"session": user, "variables": {"city": "Oslo"}}
        shop.done.clear()
        asking.chat("Q1", **fields)
        vendor.will(Think("hm"), REFUND)
        chat = asking.chat(attachments=[asking.upload("a.txt", "A file.").json()["id"]], **fields)
        if approvals:
            decide(asking, chat)
        ended(asking, chat)
        bodies.append(vendor.last.body)
    assert bodies[0] == bodies[1]


def test_a_denial_is_told_to_the_model_with_its_reason(ann, vendor, waiting):
    decide(ann, waiting, False, reason="Wrong order")
    chat = ended(ann, waiting)
    assert (chat["state"], chat["tool_calls"][0]["state"]) == ("completed", "denied")
    assert "Wrong order" in vendor.last.texts[-1]
    assert not shop.done


def test_the_same_decision_again_changes_nothing(ann, waiting):
    assert [decide(ann, waiting).status_code for _ in range(2)] == [200, 200]
    ended(ann, waiting)
    assert len(shop.done) == 1


def test_the_first_decision_stands(ann, waiting):
    decide(ann, waiting, False)
    assert refusal(decide(ann, waiting, True)) == (409, "already_decided")


def test_of_many_deciders_at_once_one_verdict_wins(client, vendor, waiting):
    start = threading.Barrier(8)

    def verdict(number):
        with client.as_user("ann") as own:
            start.wait()
            return bool(number % 2), decide(own, waiting, bool(number % 2)).status_code

    with ThreadPoolExecutor(8) as threads:
        [winner] = {approve for approve, status in threads.map(verdict, range(8)) if status == 200}
    ended(client.as_user("ann"), waiting)
    assert (len(shop.done), len(vendor.calls)) == (int(winner), 2)


def test_stop_cancels_the_call_and_a_later_approval_is_refused(ann, waiting):
    stopped = ann.post(f"{CHATS}/{waiting['id']}/stop").json()
    assert (stopped["state"], stopped["answer"]) == ("stopped", "May I? ")
    assert stopped["tool_calls"][0]["state"] == "cancelled"
    assert refusal(decide(ann, waiting)) == (409, "not_waiting")
    assert ann.chat(session="s")["state"] == "completed"
    assert not shop.done


def test_a_stop_that_only_reached_the_database_keeps_a_turn_from_waiting(ann, vendor):
    vendor.will(go := threading.Event(), REFUND)
    chat = ann.begin()
    Run.objects.update(stop_requested=True)
    go.set()
    assert ann.events(chat)[-1].name == "stopped"


@pytest.mark.parametrize("path", ["/api/v1/sessions/s", CHATS + "/{id}", "/api/v1/users/ann"])
def test_deleting_ends_the_wait(client, waiting, path):
    client.as_user("ann").delete(path.format(**waiting)).raise_for_status()
    assert not Run.objects.exclude(claim=None).exists()
    assert client.get(CALLS).json()["results"] == []
    assert decide(client, waiting).status_code == 404


def test_a_token_cannot_decide_for_the_staff(ann, client, vendor):
    vendor.will(Calls([("broken_refund", {"order": 1})]))
    chat = ann.chat()
    assert [decide(ann, chat, verdict).status_code for verdict in (True, False)] == [403, 403]
    assert decide(client, chat).json()["decision"]["by"] == "staff"


def test_a_token_that_no_longer_reaches_the_agent_cannot_decide(client, waiting):
    assert decide(client.with_token("ann", agents=["echo"]), waiting).status_code == 404


def test_a_step_runs_only_once_all_of_its_calls_are_decided(ann, vendor):
    vendor.will(Calls([("refund", {"order": 1}), ("stock", {}), ("refund", {"order": 2})]))
    chat = ann.chat()
    decide(ann, chat, call=0)
    assert (ended(ann, chat)["state"], shop.done) == ("waiting", [])
    decide(ann, chat, False, call=2)
    assert [call["state"] for call in ended(ann, chat)["tool_calls"]] == [
        "completed",
        "completed",
        "denied",
    ]


def test_a_turn_can_wait_twice(ann, vendor, waiting):
    vendor.will(Calls([("refund", {"order": 2})]))
    decide(ann, waiting)
    decide(ann, ended(ann, waiting), call=1)
    assert (ended(ann, waiting)["state"], len(shop.done)) == ("completed", 2)


def test_a_re_answer_waits_beside_the_good_answer(ann, vendor):
    path = f"{CHATS}/{ann.chat()['id']}"
    vendor.will(REFUND)
    waiting = ann.post(f"{path}/regenerate", json={"content": "Edited"}).json()
    chat = ann.get(path).json()
    assert (chat["answer"], chat["re_answer"]["state"]) == ("re: Q", "waiting")
    decide(ann, waiting)
    chat = ended(ann, waiting)
    assert (chat["question"], chat["version"], vendor.last.texts[0]) == ("Edited", 2, "Edited")


def test_a_replayed_call_is_not_put_to_the_user_again(ann, vendor, waiting):
    decide(ann, waiting)
    ended(ann, waiting)
    vendor.will(REFUND)
    assert ann.post(f"{CHATS}/{waiting['id']}/regenerate").json()["state"] == "completed"
    assert len(shop.done) == 1


def test_a_denied_call_is_put_to_the_user_again(ann, vendor, waiting):
    decide(ann, waiting, False)
    ended(ann, waiting)
    vendor.will(REFUND)
    assert ann.post(f"{CHATS}/{waiting['id']}/regenerate").json()["state"] == "waiting"


@pytest.mark.parametrize(("days", "state"), [(6.9, "waiting"), (7.1, "denied")])
def test_after_seven_days_it_is_denied(ann, waiting, days, state):
    then = timezone.now() - timedelta(days=days)
    Part.objects.update(created=then)
    Run.objects.update(started=then)
    deny_overdue_calls()
    chat = ended(ann, waiting)
    assert chat["tool_calls"][0]["state"] == state
    assert chat["state"] == ("completed" if state == "denied" else "waiting")


def test_if_the_agent_has_been_deleted_the_turn_fails_and_runs_nothing(client, ann, waiting):
    client.delete("/api/v1/agents/test")
    decide(client, waiting)
    chat = ended(ann, waiting)
    assert (chat["error"]["code"], chat["tool_calls"][0]["state"]) == (
        "agent_not_found",
        "cancelled",
    )
    assert not shop.done


def test_a_budget_that_was_spent_meanwhile_holds(client, ann, waiting, tenant):
    Limit.objects.create(tenant=tenant, kind="daily_tokens", amount=5)
    decide(client, waiting)
    assert ended(ann, waiting)["error"]["code"] == "limit_reached"


def test_approvals_do_not_get_a_token_past_its_turns_at_once(ann, vendor, settings, waiting):
    settings.HUB_TOKEN_TURNS_AT_ONCE = 1
    vendor.will(go := threading.Event(), "A")
    ann.begin()
    assert refusal(decide(ann, waiting)) == (429, "limit_reached")
    go.set()


def test_the_queue_is_the_whole_tenants_and_no_other(client, other_tenant, vendor, waiting):
    vendor.will(REFUND)
    client.as_user("bob").chat()
    first = client.get(CALLS, params={"state": "waiting", "limit": 1}).json()
    listed = first["results"] + client.get(first["next"]).json()["results"]
    assert [(call["user"], call["arguments"]) for call in listed] == [
        (name, '{"order": 1}') for name in ("ann", "bob")
    ]
    assert other_tenant.get(CALLS).json()["results"] == []


def test_a_webhook_tells_of_each_waiting_call(admin, ann, vendor, queued):
    received = []

    def respond(path, headers, body):
        received.append((body, headers))
        return 200, {}, b""

    with http_server(respond) as url:
        page = admin.submit("/admin/tenants/tenant/1/change/", name="default", webhook_url=url)
        vendor.will(
            Calls([("refund", {"order": 1}), ("stock", {}), ("broken_refund", {"order": 2})])
        )
        ann.chat()
        queued.run_overdue()
    signer = Webhook(re.search(r"whsec_[^<]+", page.text)[0])
    events = [signer.verify(*delivery) for delivery in received]
    assert {(e["type"], e["tool_call"]["approval"]) for e in events} == {
        ("chat.waiting", "user"),
        ("chat.waiting", "staff"),
    }
    assert len({headers["webhook-id"] for _, headers in received}) == 2


def test_the_original_protocol_reports_approval_required(client, vendor):
    vendor.will(REFUND)
    answer = client.ask()
    assert (answer.error, answer.end["error"]["chat"]) == ("approval_required", answer.id)


def test_a_turn_that_stores_nothing_cannot_wait(client, vendor):
    vendor.will(REFUND)
    body = {"model": "test", "input": "Q", "store": False}
    assert client.post("/v1/responses", json=body).json()["error"]["code"] == "approval_required"
    assert not Run.objects.exclude(claim=None).exists()


def test_a_turn_keeps_its_request_only_until_it_ends(ann, waiting):
    decide(ann, waiting)
    assert text_of(ann.events(f"{CHATS}/{waiting['id']}")).startswith("May I? ")
    assert Run.objects.get().request is None


def test_an_edit_that_is_stopped_while_it_waits_keeps_its_own_inputs(ann, vendor, make_agent):
    make_agent(tools=["refund"], tool_approval={"refund": "user"}, variables=["city"])
    vendor.will("Half", CLOSE)
    path = f"{CHATS}/{ann.chat(variables={'city': 'Oslo'})['id']}"
    vendor.will(REFUND)
    ann.post(f"{path}/regenerate", json={"variables": {"city": "Rome"}})
    ann.post(f"{path}/stop")
    assert ChatInfo.objects.get().inputs == {"variables": {"city": "Rome"}}


@pytest.mark.parametrize("guarded_at_first", ["refund", "stock"])
def test_a_rule_that_is_tightened_during_the_wait_holds(ann, vendor, make_agent, guarded_at_first):
    make_agent(tools=shop.NAMES, tool_approval={guarded_at_first: "user"})
    vendor.will(Calls([("refund", {"order": 1}), ("stock", {})]))
    chat = ann.chat()
    make_agent(tools=shop.NAMES, tool_approval={"refund": "staff", "stock": "user"})
    decide(ann, chat, call=["refund", "stock"].index(guarded_at_first))
    assert ended(ann, chat)["tool_calls"][0]["state"] == "failed"
    assert "refund" not in [name for name, *_ in shop.done]


def test_nobody_is_asked_to_approve_arguments_that_are_not_json(ann, vendor):
    vendor.will(Calls([("refund", '{"order":')]))
    assert ann.chat()["state"] == "completed"


def test_a_question_that_waits_counts_against_the_storage_quota(ann, vendor, settings):
    settings.HUB_TOKEN_STORAGE_BYTES = 80_000
    vendor.will(REFUND)
    ann.chat("x" * 50_000)
    assert refusal(ann.try_chat("x" * 50_000)) == (413, "storage_full")


def test_approvals_keep_to_the_tenants_turns_at_once(ann, vendor, waiting, tenant):
    Limit.objects.create(tenant=tenant, kind="simultaneous_turns", amount=1)
    vendor.will(go := threading.Event(), "A")
    ann.begin()
    assert refusal(decide(ann, waiting)) == (429, "limit_reached")
    go.set()


def test_a_stop_that_failed_halfway_is_finished_by_the_next_decision(ann, waiting):
    Run.objects.update(stop_requested=True)
    assert refusal(decide(ann, waiting)) == (409, "not_waiting")
    assert Run.objects.get().state == "stopped"


def test_a_turn_whose_request_cannot_be_read_can_still_be_stopped(ann, waiting):
    Run.objects.update(request='{"request": {}}')
    assert ann.post(f"{CHATS}/{waiting['id']}/stop").json()["state"] == "stopped"
