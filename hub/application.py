"""What one server process is made of, and how it starts and stops."""

import asyncio
import gc
import signal
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from django.conf import settings
from django.contrib.staticfiles.finders import AppDirectoriesFinder
from django.db import Error as DatabaseError
from django.urls import get_resolver
from servestatic import ServeStaticASGI

from chats.runtime import leases
from chats.runtime.relay import relay
from chats.runtime.runner import runner
from hub.api.middleware import plan_for
from hub.base import background, database, tracing
from hub.base.asgi_handler import Handler
from hub.base.http import Receive, Scope, Send
from vendors.transport import connections


@asynccontextmanager
async def _running() -> AsyncIterator[None]:
    runner.open()
    gc.freeze()  # what is loaded by now stays for good, so the collector need not walk it
    gc.set_threshold(10_000)  # nearly all of a turn's objects are freed without it
    chores = [
        leases.keep(runner),
        relay.serve() if settings.REDIS_URL else background.keep_schedule(),
    ]
    tasks = [asyncio.create_task(chore) for chore in chores]
    _drain_before_exit(tasks)
    with suppress(DatabaseError):  # The leases will try again.
        await database.bulk_pool.run(runner.take_up_all)
    yield
    await _drain(0)
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
    await connections.close()
    tracing.flush()


async def _drain(grace: float) -> None:
    deadline = time.monotonic() + grace
    await runner.drain(grace)
    await relay.close(deadline - time.monotonic())


def _drain_before_exit(tasks: list[asyncio.Task[None]]) -> None:
    """Hold back the server's own handler of SIGTERM and Ctrl-C until the turns have ended.

    It would close the port, and listeners could then neither resume nor stop. Ctrl-C again ends
    the wait.
    """
    if threading.current_thread() is not threading.main_thread():
        return
    loop, exit_server = asyncio.get_running_loop(), signal.getsignal(signal.SIGTERM)

    async def drain(number: int) -> None:
        impatient = runner.draining and number == signal.SIGINT
        await _drain(0 if impatient else settings.HUB_SHUTDOWN_GRACE)
        if callable(exit_server):
            exit_server(signal.SIGTERM, None)

    def on_signal(number: int, frame: object) -> None:
        loop.call_soon_threadsafe(lambda: tasks.append(loop.create_task(drain(number))))

    signal.signal(signal.SIGTERM, on_signal)
    signal.signal(signal.SIGINT, on_signal)


def build() -> Any:
    _ = get_resolver().url_patterns  # an import on first use would stall every stream
    http: Any = _with_static_files(Handler(plan_for))

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await http(scope, receive, send)
        elif scope["type"] == "lifespan":
            await receive()
            async with _running():
                await send({"type": "lifespan.startup.complete"})
                await receive()
            await send({"type": "lifespan.shutdown.complete"})

    return application


def _with_static_files(handler: Any) -> ServeStaticASGI:
    """Served from where the apps keep them, so there is no `collectstatic` to forget."""
    served = ServeStaticASGI(handler)
    for storage in reversed(AppDirectoriesFinder().storages.values()):  # the first app's file wins
        served.add_files(storage.location, prefix=settings.STATIC_URL)
    return served
