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
# Tasks beyond this backlog are dropped. A sweep finds their work again later.
_backlog_slots = threading.BoundedSemaphore(1000)


def enqueue(task: Task, *args: Any, delay: float = 0) -> None:
    """Send the task after the commit, on another thread, so that a broker never slows a request."""
    if delay:
        timer = threading.Timer(delay, _submit, (task, args))
        timer.daemon = True
        transaction.on_commit(timer.start)
    else:
        transaction.on_commit(lambda: _submit(task, args))


async def keep_schedule() -> None:
    """Run the periodic tasks, as Celery beat does for a hub that has Redis."""
    app.loader.import_default_modules()
    _submit(app.tasks["run_overdue_jobs"], ())  # Run the jobs that the last process left behind.

    async def repeat(entry: dict[str, Any]) -> None:
        while True:
            await asyncio.sleep(entry["schedule"])
            _submit(app.tasks[entry["task"]], ())

    await asyncio.gather(*map(repeat, app.conf.beat_schedule.values()))


def _submit(task: Task, args: tuple[Any, ...]) -> None:
    if _backlog_slots.acquire(blocking=False):
        run_task = _send if settings.REDIS_URL else _run_here
        done = _threads.submit(contextvars.copy_context().run, run_task, task, args)
        done.add_done_callback(lambda _: _backlog_slots.release())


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
