"""A stranger's storage quota, and work on large sessions in small batches."""

import errno
from types import SimpleNamespace

import pytest
from django.core.files.storage import FileSystemStorage, default_storage

from chats.actions.delete import delete_session_in_batches, purge_deleted
from chats.actions.fork import fork
from chats.models import Attachment, ChatInfo
from chats.store import batching
from hub.api import operations
from hub.base.models import PendingJob
from hub.tenants.access import Caller
from sessions.models import SessionInfo
from tests.support.client import Client, refusal

FULL = (413, "storage_full")
TEXT = "x" * 40_000


def add_items(caller, session="s", count=1, text=TEXT):
    caller.post("/api/v1/sessions", json={"id": session})
    items = [{"role": "user", "content": text}] * count
    return caller.post(f"/v1/conversations/{session}/items", json={"items": items})


@pytest.fixture
def quota(settings):
    settings.HUB_TOKEN_STORAGE_BYTES = 100_000


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(batching, "BATCH_BYTES", 100_000)


STORES = {
    "a question": lambda c: c.try_chat(TEXT),
    "an item": add_items,
    "a conversation": lambda c: c.post(
        "/v1/conversations", json={"items": [{"role": "user", "content": TEXT}]}
    ),
    "a file": lambda c: c.upload("a.txt", TEXT),
    "a fork": lambda c: c.post("/api/v1/sessions/first/fork"),
    "a session": lambda c: c.post("/api/v1/sessions", json={"name": "狐" * 4000}),
    "a name": lambda c: c.patch("/api/v1/sessions/first", json={"name": "狐" * 4000}),
}


@pytest.mark.parametrize("store", STORES.values(), ids=STORES)
def test_each_way_of_storing_ends_at_the_quota(ann, quota, store):
    add_items(ann, "first", text=TEXT[:10_000])
    statuses = [store(ann).status_code for _ in range(10)]
    assert statuses[0] < 300
    assert refusal(store(ann)) == FULL


def test_the_quota_is_each_users_own_and_a_key_has_none(client, ann, quota):
    add_items(ann, count=2)
    assert refusal(add_items(ann)) == FULL
    assert add_items(client.with_token("bob"), "bobs").is_success
    assert add_items(client.as_user("ann"), count=5).is_success


def test_deleting_makes_room_at_once_but_not_without_end(ann, quota):
    stored = 0
    while add_items(ann).is_success:
        stored += len(TEXT)
        ann.delete("/api/v1/sessions/s")
    assert 100_000 < stored <= 200_000


def test_the_purge_gives_back_the_rest(ann, quota, settings):
    add_items(ann, count=2)
    ann.delete("/api/v1/sessions/s")
    assert refusal(add_items(ann, count=2)) == FULL
    settings.HUB_PURGE_AFTER_DAYS = 0
    purge_deleted()
    assert add_items(ann, count=2).is_success


def test_deleting_a_file_makes_room(ann, quota):
    file = ann.upload("a.txt", TEXT).json()["id"]
    assert refusal(ann.upload("b.txt", TEXT)) == FULL
    ann.delete(f"/api/v1/files/{file}")
    assert ann.upload("b.txt", TEXT).is_success


def test_a_chats_versions_are_limited_together(ann, settings):
    settings.HUB_TOKEN_MAX_CHAT_BYTES = 100_000
    again = f"/api/v1/chats/{ann.chat(TEXT[:20_000])['id']}/regenerate"
    assert ann.post(again).is_success
    assert refusal(ann.post(again)) == (413, "chat_too_large")


@pytest.mark.parametrize("route", ["/api/v1/sessions/s/chats", "/api/v1/search?q=xx"])
def test_pages_of_large_chats_hold_fewer_and_miss_none(ann, small_batches, route):
    ids = [item["id"].removeprefix("in_") for item in add_items(ann, count=5).json()["data"]]
    pages = []
    while route:
        page = ann.get(route).json()
        pages.append([chat["id"] for chat in page["results"]])
        route = page["next"]
    assert pages == [[ids[4], ids[3]], [ids[2], ids[1]], [ids[0]]]


def test_a_session_of_many_batches_is_forked_and_deleted_whole(ann, small_batches):
    add_items(ann, count=5)
    assert ann.post("/api/v1/sessions/s/fork", json={"id": "copy"}).status_code == 201
    assert ann.delete("/api/v1/sessions/s").status_code == 204
    assert [chat.session_id for chat in ChatInfo.objects.filter(status=0)] == ["copy"] * 5
    assert not PendingJob.objects.exists()


def test_a_delete_that_is_cut_short_is_finished_by_a_job(ann, small_batches, queued):
    add_items(ann, count=7)
    next(delete_session_in_batches(SessionInfo.objects.get()))
    assert ChatInfo.objects.filter(status=0).exists()
    queued.run_overdue()
    assert not ChatInfo.objects.filter(status=0).exists()


def test_a_fork_that_is_cut_short_is_never_shown(ann, small_batches, queued, settings):
    add_items(ann, count=5)
    source = SessionInfo.objects.get()
    next(fork(Caller(source.tenant_id, source.user_id), source, up_to=None))
    assert [each["id"] for each in ann.get("/api/v1/sessions").json()["results"]] == ["s"]
    assert {hit["session"] for hit in ann.get("/api/v1/search?q=x").json()["results"]} <= {"s"}
    queued.run_overdue()
    settings.HUB_PURGE_AFTER_DAYS = 0
    purge_deleted()
    assert (SessionInfo.objects.count(), ChatInfo.objects.count()) == (1, 5)


@pytest.fixture
def full_disk(monkeypatch, settings, tmp_path):
    """The storage writes the start of a file, and then has no room. Returns its folder."""
    settings.MEDIA_ROOT, save = tmp_path, FileSystemStorage._save

    def save_a_part(storage, name, content):
        save(storage, name, content)
        with storage.open(name, "r+b") as file:
            file.truncate(1)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(FileSystemStorage, "_save", save_a_part)
    return tmp_path


@pytest.mark.parametrize("is_document", [False, True])
def test_an_upload_onto_a_full_disk_is_refused_and_leaves_nothing(client, full_disk, is_document):
    base = client.post("/api/v1/knowledge-bases", json={"name": "B"}).json()["id"]
    documents = f"/api/v1/knowledge-bases/{base}/documents"
    refused = client.upload("a.txt", TEXT, documents if is_document else "/api/v1/files")
    assert refusal(refused) == (507, "storage_unavailable")
    assert "No space left" in refused.text
    assert not Attachment.objects.exists()
    assert not client.get(documents).json()["results"]
    assert not [path for path in full_disk.rglob("*") if path.is_file()]


def test_a_nearly_full_disk_is_not_ready(client, monkeypatch):
    monkeypatch.setattr(operations.shutil, "disk_usage", lambda _: SimpleNamespace(free=2**20))
    assert client.get("/health/ready").status_code == 503
    assert client.get("/health").status_code == 200


def test_a_file_that_lost_its_end_is_never_passed_off_as_whole(client, ann):
    file = ann.upload("a.txt", TEXT).json()["id"]
    with default_storage.open(f"attachments/{file}", "r+b") as stored:
        stored.truncate(100)
    assert refusal(ann.get(f"/api/v1/files/{file}")) == (410, "file_lost")
    assert ann.chat(attachments=[file])["error"]["code"] == "file_lost"
    [exported] = client.get("/api/v1/users/ann/export").json()["files"]
    assert (exported["base64"], "incomplete" in exported["error"]) == (None, True)


def test_a_fork_of_an_earlier_answer_is_charged_for_that_answer(ann, settings):
    first = ann.post("/v1/responses", json={"model": "test", "input": TEXT}).json()
    ann.post(f"/api/v1/chats/{first['id'].removeprefix('resp_')}/regenerate", json={"content": "Q"})
    ann.post(
        "/v1/responses", json={"model": "test", "input": "Q", "previous_response_id": first["id"]}
    )
    copied = ChatInfo.objects.get(question=TEXT)
    assert copied.charge.size > 2 * len(TEXT)


def test_one_address_with_no_key_cannot_use_up_the_others_room(server_url, client, settings):
    settings.HUB_ALLOW_ANONYMOUS, settings.HUB_ANONYMOUS_DAILY_BYTES = True, 50_000
    here, there = Client(server_url), Client(server_url)
    there.headers["X-Forwarded-For"] = "127.0.0.2"
    here.ask(TEXT)
    assert "HUB_ANONYMOUS_DAILY_BYTES" in here.try_ask().text
    there.ask(TEXT)
