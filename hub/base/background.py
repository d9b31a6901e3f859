"""Work that no request waits for: on Celery with Redis, and on this process's threads without.

A task may be run twice, or lost. What must not be lost is a job: see `jobs`.
"""

import asyncio
import contextvars
import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from celery import Celery, Task
from django.conf import settings
from django.db import close_old_connections, transaction
from kombu.exceptions import OperationalError as BrokerError
from redis import RedisError

from hub.base import redis, tracing

logger = logging.getLogger(__name__)


class _TracedTask(Task):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        with tracing.span(f"task {self.name}", kind="CONSUMER", parent=self.request.headers):
            return self.run(*args, **kwargs)


app = Celery("hub", task_cls=_TracedTask)
app.config_from_object(settings.CELERY)

_threads = ThreadPoolExecutor(1 if settings.REDIS_URL else 4, thread_name_prefix="background")
_room = threading.BoundedSemaphore(1000)  # a backlog past this is dropped, and found again later


def enqueue(task: Task, *args: Any, delay: float = 0) -> None:
    """Once the transaction has committed, and on another thread: a broker never slows a request."""
    timer = threading.Timer(delay, _submit, (task, args)) if delay else None
    if timer:
        timer.daemon = True
    transaction.on_commit(timer.start if timer else lambda: _submit(task, args))


async def keep_schedule() -> None:
    """Celery beat's job, for a hub with no Redis."""
    app.loader.import_default_modules()
    _submit(app.tasks["run_overdue_jobs"], ())  # those that the last run left

    async def repeat(entry: dict[str, Any]) -> None:
        while True:
            await asyncio.sleep(entry["schedule"])
            _submit(app.tasks[entry["task"]], ())

    await asyncio.gather(*map(repeat, app.conf.beat_schedule.values()))


def _submit(task: Task, args: tuple[Any, ...]) -> None:
    if _room.acquire(blocking=False):
        job = _send if settings.REDIS_URL else _run_here
        done = _threads.submit(contextvars.copy_context().run, job, task, args)
        done.add_done_callback(lambda _: _room.release())


def _send(task: Task, args: tuple[Any, ...]) -> None:
    if redis.available():
        try:
            task.apply_async(args, headers=tracing.headers(), retry=False)
        except (BrokerError, RedisError) as error:
            redis.report_failure(error)


def _run_here(task: Task, args: tuple[Any, ...]) -> None:
    close_old_connections()
    try:
        task(*args)
    except Exception:
        logger.exception("The task %s failed", task.name)
