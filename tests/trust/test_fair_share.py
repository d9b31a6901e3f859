import asyncio
import threading
from time import monotonic, thread_time
from types import SimpleNamespace

import pytest

from hub.base import database, fair_share
from hub.base.database import Pool
from tests.support.processes import wait_for

pytestmark = pytest.mark.django_db


def run_as(stranger, pool, work, *arguments):
    with fair_share.request_of(stranger):
        return pool.run(work, *arguments)


def test_a_stranger_has_one_thread_even_after_cancelling():
    pool, gate, started = Pool("test", 2), threading.Event(), []

    def hang():
        started.append(1)
        gate.wait(20)

    async def work():
        first = run_as("greedy", pool, hang)
        await asyncio.to_thread(wait_for, lambda: started)
        first.cancel()
        others = [run_as("greedy", pool, hang) for _ in range(3)]
        assert await asyncio.wait_for(run_as("bystander", pool, len, started), 5) == 1
        gate.set()
        await asyncio.gather(*others)

    asyncio.run(work())


@pytest.mark.parametrize(("used", "waits"), [(0.1, []), (0.5, [3]), (600, [5])])
def test_time_is_paid_for_by_waiting(monkeypatch, used, waits):
    waited = []

    async def sleep(seconds):
        waited.append(round(seconds))

    async def work():
        queue = fair_share.WorkQueue()
        await queue.enter()
        queue.leave(SimpleNamespace(seconds_used=used, last_slice=0))
        monkeypatch.setattr(fair_share.asyncio, "sleep", sleep)
        await queue.enter()

    asyncio.run(work())
    assert waited == waits


@pytest.fixture
def block():
    """Keeps all threads of some pools busy until the test is over."""
    gate = threading.Event()

    def block(*pools):
        for pool in pools:
            for _ in range(8):
                pool._submit(lambda: gate.wait(60))

    yield block
    gate.set()


def test_a_turn_needs_no_thread_but_its_own(client, ann, block):
    block(database.bulk_pool, database.file_pool, database.search_pool, database.admin_pool)
    assert ann.chat()["state"] == "completed"


def test_work_of_any_size_needs_none_of_the_turns_threads(client, ann, block):
    ann.chat(session="s")
    block(database.pool)
    assert ann.post("/api/v1/markdown", json={"texts": ["*a*"]}).is_success
    assert ann.get("/api/v1/search?q=Q").json()["results"]
    assert ann.get("/api/v1/sessions/s/export").json()["chats"]
    assert ann.upload("a.txt", "text").is_success
    assert ann.post("/api/v1/sessions/s/fork").is_success
    assert ann.delete("/api/v1/sessions/s").is_success
    assert client.delete("/api/v1/users/ann").is_success


def test_health_needs_no_thread(client, block):
    block(database.pool, database.bulk_pool, database.admin_pool)
    assert client.get("/health").status_code == 200
    assert client.get("/health/ready").status_code == 200


@pytest.mark.parametrize(("stall", "wait"), [(0.007, 0), (0.033, 10), (5, 20)])
def test_a_long_stall_holds_back_the_next_large_body(monkeypatch, stall, wait):
    clocks = SimpleNamespace(monotonic=lambda: 0, thread_time=iter([0, stall]).__next__)
    monkeypatch.setattr(fair_share, "time", clocks)

    async def work():
        with fair_share.request_of(f"stalls for {stall}") as share, fair_share.measure_stall():
            pass
        return share.next_large_body_at

    assert asyncio.run(work()) == pytest.approx(wait)


def test_a_strangers_long_job_pauses_and_a_keys_does_not(client, ann, monkeypatch):
    pauses = []
    monkeypatch.setattr(fair_share, "_SLICE_SECONDS", 0)
    monkeypatch.setattr(
        fair_share,
        "time",
        SimpleNamespace(monotonic=monotonic, thread_time=thread_time, sleep=pauses.append),
    )
    client.post("/api/v1/markdown", json={"texts": ["*a* " * 100]})
    assert not pauses
    ann.post("/api/v1/markdown", json={"texts": ["*a* " * 100]})
    assert len(pauses) > 100


def test_large_prompts_are_spaced_out_and_small_ones_never_wait(monkeypatch):
    waited = []

    async def sleep(seconds):
        waited.append(round(seconds))

    async def work():
        monkeypatch.setattr(fair_share.asyncio, "sleep", sleep)
        with fair_share.request_of("sends photos"):
            for mib in (20, 1, 6):
                await fair_share.space_out_prompt(mib * 2**20)

    asyncio.run(work())
    assert waited == [0, 10]


def test_a_large_file_holds_back_the_next_and_a_small_one_does_not(ann, monkeypatch):
    waits = []
    monkeypatch.setattr(fair_share, "_FREE_WRITTEN_BYTES", 1000)
    monkeypatch.setattr(fair_share, "_WRITTEN_BYTES_PER_SECOND", 1000)
    monkeypatch.setattr(fair_share.WorkQueue, "hold_back", lambda _, seconds: waits.append(seconds))
    for size in (400, 2000):
        ann.upload("a.txt", "x" * size)
    assert waits == [3]
