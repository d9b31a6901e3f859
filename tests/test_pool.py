import asyncio
import threading

from hub.base.database import Pool


def test_work_keeps_to_one_thread_and_never_waits_behind_a_slow_job(db):
    pool, go = Pool("test", 2), threading.Event()

    async def threads():
        quiet = {await pool.run(threading.get_ident) for _ in range(5)}
        slow = pool.run(go.wait, 20)
        await asyncio.sleep(0.05)
        slow.cancel()  # as when its client leaves. Its thread is still busy
        beside = await asyncio.wait_for(pool.run(threading.get_ident), 5)
        go.set()
        return quiet, beside

    quiet, beside = asyncio.run(threads())
    assert len(quiet) == 1
    assert beside not in quiet
