import asyncio
import threading

import pytest

from hub.base.database import Pool

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("ends_first", [0, 1])
def test_a_waiting_job_takes_whichever_thread_comes_free(ends_first):
    pool, gates, done = Pool("test", 2), [threading.Event(), threading.Event()], []

    async def work():
        slow = [pool.run(gate.wait, 20) for gate in gates]
        dropped, failing, last = pool.run(done.append, 1), pool.run(int, "x"), pool.run(len, done)
        dropped.cancel()
        await asyncio.sleep(0)
        gates[ends_first].set()
        assert await asyncio.wait_for(last, 5) == 0
        assert isinstance(failing.exception(), ValueError)
        gates[1 - ends_first].set()
        await asyncio.gather(*slow)

    asyncio.run(work())
