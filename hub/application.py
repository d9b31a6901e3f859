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
    gc.freeze()  # What is loaded by now stays for good, so the collector need not walk it.
    gc.set_threshold(10_000)  # Nearly all of a turn's objects are freed without the collector.
    background_loops = [
        leases.keep(runner),
        relay.serve() if settings.REDIS_URL else background.keep_schedule(),
    ]
    tasks = [asyncio.create_task(background_loop) for background_loop in background_loops]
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
    loop = asyncio.get_running_loop()
    exit_server = signal.getsignal(signal.SIGTERM)

    async def drain(signal_number: int) -> None:
        is_second_interrupt = runner.draining and signal_number == signal.SIGINT
        await _drain(0 if is_second_interrupt else settings.HUB_SHUTDOWN_GRACE)
        if callable(exit_server):
            exit_server(signal.SIGTERM, None)

    def on_signal(signal_number: int, frame: object) -> None:
        loop.call_soon_threadsafe(lambda: tasks.append(loop.create_task(drain(signal_number))))

    signal.signal(signal.SIGTERM, on_signal)
    signal.signal(signal.SIGINT, on_signal)


def build() -> Any:
    # Load the views now, because an import on first use would stall every stream.
    _ = get_resolver().url_patterns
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
    """Serve static files from the apps' own folders, so that no `collectstatic` is needed."""
    served = ServeStaticASGI(handler)
    # The order is reversed so that the first app's file wins.
    for storage in reversed(AppDirectoriesFinder().storages.values()):
        served.add_files(storage.location, prefix=settings.STATIC_URL)
    return served
