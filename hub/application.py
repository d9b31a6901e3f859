"""What one server process is made of, and how it starts and stops."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from django.conf import settings
from django.contrib.staticfiles.finders import AppDirectoriesFinder
from django.urls import get_resolver
from servestatic import ServeStaticASGI

from chats.runner import runner
from hub.api.middleware import body_limit
from hub.base import background, tracing
from hub.base.http import Handler, Receive, Scope, Send
from vendors import connections


@asynccontextmanager
async def _running() -> AsyncIterator[None]:
    runner.open()
    gc.freeze()  # what is loaded by now stays for good, so the collector need not walk it
    schedule = None if settings.REDIS_URL else asyncio.create_task(background.keep_schedule())
    yield
    if schedule:
        schedule.cancel()
    await runner.close()
    await connections.close()
    tracing.flush()


def build() -> Any:
    _ = get_resolver().url_patterns  # an import on first use would stall every stream
    http: Any = _with_static_files(Handler(body_limit))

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
