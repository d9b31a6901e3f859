"""A job's heartbeat. tests/server/test_worker.py kills a real worker."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import connections
from django.utils import timezone

from agents.knowledge import documents
from agents.knowledge.models import Document
from hub.base import jobs
from hub.base.models import PendingJob
from tests.support.processes import wait_for

starts, release = [], threading.Event()


@jobs.job("long_job", waits=(600,))
def long_job():
    starts.append(1)
    release.wait(60)


@pytest.fixture
def running(transactional_db, queued, monkeypatch):
    """The first try of `long_job`, on another thread. Call the result to let it end."""

    def work():
        queued.run()
        connections.close_all()

    def finish():
        release.set()
        done.result()

    monkeypatch.setattr(jobs, "_HEARTBEAT_SECONDS", 0.05)
    starts.clear()
    release.clear()
    long_job.schedule()
    with ThreadPoolExecutor(1) as thread:
        done = thread.submit(work)
        wait_for(lambda: starts)
        yield finish
        finish()


def test_a_live_job_never_becomes_overdue(running):
    PendingJob.objects.update(due=timezone.now())
    wait_for(lambda: PendingJob.objects.get().due > timezone.now())


def test_a_late_message_does_not_start_a_live_job_again(running):
    jobs.run_job(PendingJob.objects.get().pk, 1)
    assert starts == [1]


def test_a_live_job_takes_its_row_back_after_an_outage(running, monkeypatch):
    PendingJob.objects.update(running=False, due=timezone.now())  # as the sweep leaves it
    wait_for(lambda: PendingJob.objects.get().running)


def test_a_try_that_was_taken_for_dead_leaves_the_next_try_its_row(running):
    PendingJob.objects.update(tries=2)
    running()
    assert PendingJob.objects.exists()


class Killed(BaseException):
    """Like a kill, it gets past every `except Exception`."""


@pytest.fixture
def killed_while_indexing(client, queued, monkeypatch):
    def die(*_):
        raise Killed

    base = client.post("/api/v1/knowledge-bases", json={"name": "N"}).json()["id"]
    client.upload("a.txt", "foxes", f"/api/v1/knowledge-bases/{base}/documents")
    monkeypatch.setattr(jobs, "_GRACE_SECONDS", 0)
    with monkeypatch.context() as dying:
        dying.setattr(documents, "read_file", die)
        with pytest.raises(Killed):
            queued.run()
    assert Document.objects.get().state == "indexing"


def test_indexing_is_taken_up_within_a_minute_of_its_last_beat(killed_while_indexing, queued):
    assert PendingJob.objects.get().due < timezone.now() + timedelta(minutes=1)
    queued.run_overdue()
    assert Document.objects.get().state == "ready"


def test_a_silent_worker_is_given_time_to_beat_again(killed_while_indexing, queued, monkeypatch):
    delays = []
    monkeypatch.setattr(jobs, "_GRACE_SECONDS", 15)
    monkeypatch.setattr(jobs.background, "enqueue", lambda *_, delay=0: delays.append(delay))
    queued.run_overdue()
    jobs.run_overdue_jobs()
    assert delays == [15]


def test_a_document_that_kills_every_worker_ends_as_failed(killed_while_indexing, queued):
    PendingJob.objects.update(tries=3)
    queued.run_overdue()
    assert (Document.objects.get().state, PendingJob.objects.count()) == ("failed", 0)


def test_jobs_that_nobody_knows_do_not_hold_up_the_others(transactional_db, queued):
    long_ago = timezone.now() - timedelta(days=1)
    PendingJob.objects.bulk_create(
        PendingJob(name="gone", args=[], due=long_ago) for _ in range(500)
    )
    PendingJob.objects.create(name="discard_files", args=[[]])
    for _ in range(2):
        jobs.run_overdue_jobs()
        queued.run()
    assert set(PendingJob.objects.values_list("name", flat=True)) == {"gone"}


def test_a_worker_imports_every_module_that_has_a_job_or_a_task(settings):
    root = Path(jobs.__file__).parents[2]
    modules = {
        ".".join(path.relative_to(root).with_suffix("").parts)
        for package in ("agents", "chats", "hub", "sessions")
        for path in (root / package).rglob("*.py")
        if re.search(r"^@(job|background\.app\.task)\(", path.read_text(), re.MULTILINE)
    }
    assert modules - {jobs.__name__} == set(settings.CELERY["imports"])
