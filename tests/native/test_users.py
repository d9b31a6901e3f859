import time

from django.apps import apps

from agents.models import AgentInfo
from chats.actions.erase_user import _erase_a_batch
from chats.models import Run
from chats.runtime.runner import runner
from chats.turn import STOPPED
from hub.base.database import atomically
from hub.tenants.models import ApiKey, User
from hub.usage.models import UsageEntry
from sessions.models import SessionInfo
from tests.support.client import CHATS, Client, History, read_until, refusal
from tests.support.fake_vendor import CLOSE, Think


def test_a_token_chats_as_its_user_until_it_ends(client, monkeypatch):
    browser = client.with_token("ann")
    chat = f"{CHATS}/{browser.chat()['id']}"
    assert client.as_user("ann").get(chat).status_code == 200
    assert refusal(browser.get(chat, headers={"X-User": "bob"})) == (403, "key_required")
    forged = browser.key.replace("_", "_1", 1)
    assert refusal(Client(client.base_url, forged).get(chat)) == (401, "invalid_token")
    with monkeypatch.context() as later:
        later.setattr("hub.tenants.tokens.time", type("", (), {"time": lambda: time.time() + 3601}))
        assert refusal(browser.get(chat)) == (401, "token_expired")
    ApiKey.objects.update(active=False)
    assert refusal(browser.get(chat)) == (401, "invalid_token")


def leave_traces(client, vendor):
    history = History(client, "private-name")
    user = history.client
    vendor.will(Think("private-reasoning"), "private-answer")
    chat = f"{CHATS}/{user.chat('private-question', session='s')['id']}"
    user.put(f"{chat}/feedback", json={"rating": "up", "comment": "private-comment"})
    user.post(f"{chat}/regenerate", json={"content": "private-edit"})
    vendor.will("private-half", CLOSE)
    user.post(f"{chat}/regenerate")
    history.write(
        {"role": "user", "content": "Q", "x": "private-key"},
        session="gone",
        remark="private-remark",
    )
    history.post("/deleteSession", sessionId="gone")
    return user


def test_export_holds_everything(client, vendor):
    leave_traces(client, vendor)
    client.chat("somebody else")
    export = client.get("/api/v1/users/private-name/export")
    for trace in ("reasoning", "answer", "question", "comment", "edit", "half", "key", "remark"):
        assert f"private-{trace}" in export.text
    assert "somebody else" not in export.text
    assert len(export.json()["usage"]) == 3


def test_erasure_leaves_only_nameless_usage(client, admin, vendor, cache):
    user, browser = leave_traces(client, vendor), client.with_token("private-name")
    page = f"/admin/hub_sessions/sessioninfo/{SessionInfo.objects.get(status=0).pk}/change/"
    admin.submit(page, session_name="private-title")
    client.chat("somebody else", session="theirs")
    vendor.will("private-running", 600)
    with user.listen(user.begin(session="s")) as events:
        read_until(events, "private-running")
        counts = client.delete("/api/v1/users/private-name").json()
        assert list(events)[-1].name != "completed"

    assert (counts["sessions"], counts["chats"], counts["earlier_answers"]) == (2, 3, 1)
    assert "private" not in str([list(model._base_manager.values()) for model in apps.get_models()])
    assert cache.keys("session:*") == [b"session:history:1:theirs:"]
    assert UsageEntry.objects.filter(user=None).count() == 4
    assert refusal(browser.get("/api/v1/sessions")) == (401, "invalid_token")
    assert refusal(client.delete("/api/v1/users/private-name")) == (404, "user_not_found")


def test_a_user_who_made_an_imported_agent_can_be_erased(client):
    client.as_user("7").chat()
    AgentInfo.objects.update(user=User.objects.get(name="7"))
    assert client.delete("/api/v1/users/7").status_code == 200
    assert client.chat()["state"] == "completed"


def test_a_turn_that_ends_between_two_batches_of_an_erasure_is_still_counted(client, vendor):
    vendor.will("half", 60)
    ann = client.with_token("ann")
    with ann.listen(ann.begin()) as events:
        read_until(events, "half")
        run = Run.objects.get()
        atomically(_erase_a_batch, User.objects.get(name="ann"))
        runner.halt(run.pk, STOPPED)
        list(events)
    assert UsageEntry.objects.count() == 1
