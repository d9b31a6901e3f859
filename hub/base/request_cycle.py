"""What Django promises around each view: its two signals, and that the response is closed.

Receivers may use the ORM, so they run on a thread. If there are none, no trip to one is made.
"""

import asyncio
import logging
from contextlib import AsyncExitStack

from asgiref.sync import ThreadSensitiveContext, sync_to_async
from django.conf import settings
from django.core.cache import close_caches
from django.core.handlers.base import reset_urlconf
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, connections, reset_queries
from django.http.response import HttpResponseBase

from hub.base import database
from hub.base.http import Scope

logger = logging.getLogger(__name__)

_RECEIVERS_TIMEOUT = 0.5
_receivers_pool = database.Pool("receivers", 2, is_metered=False)


def disconnect_djangos_receivers() -> None:
    """They tidy a thread after each request. A pool checks its own connections, and less often."""
    request_started.disconnect(reset_queries)
    request_started.disconnect(close_old_connections)
    for receiver in (close_old_connections, close_caches, reset_urlconf):
        request_finished.disconnect(receiver)


class RequestCycle:
    """One request, from `request_started` to `request_finished`."""

    def __init__(self, sender: type, scope: Scope) -> None:
        self.response: HttpResponseBase | None = None  # This is the one that will be closed.
        self._sender = sender
        self._scope = scope
        self._has_started = False
        self._own_thread: AsyncExitStack | None = None

    def start(self) -> None:
        """Call this on the thread that is about to run the view."""
        self._has_started = True
        if settings.DEBUG:
            reset_queries()
        request_started.send_robust(self._sender, scope=self._scope)

    async def start_from_event_loop(self) -> None:
        """A receiver that waits for the database must not make `/health` wait too."""
        self._has_started = True
        if request_started.has_listeners(self._sender):
            await asyncio.wait([_receivers_pool.run(self.start)], timeout=_RECEIVERS_TIMEOUT)

    async def use_own_thread(self) -> None:
        """From now on, `sync_to_async` gives this request a thread to itself, as in stock Django.

        This is for code that may wait for long, or keep a cursor from one call to the next.
        """
        if self._own_thread is None:
            self._own_thread = AsyncExitStack()
            await self._own_thread.enter_async_context(ThreadSensitiveContext())

    async def finish(self) -> None:
        if self._own_thread is not None:
            async with self._own_thread:
                await sync_to_async(self._close_with_connections)()
        elif self._has_started and self._closing_runs_others_code():
            await asyncio.shield(_receivers_pool.run(self._close))
        elif self._has_started:
            self._close()

    def _closing_runs_others_code(self) -> bool:
        if self.response is not None and type(self.response).close is not HttpResponseBase.close:
            return True
        return request_finished.has_listeners(self._sender)

    def _close_with_connections(self) -> None:
        if self._has_started:
            self._close()
        connections.close_all()

    def _close(self) -> None:
        try:
            if self.response is None:
                request_finished.send(self._sender)
            else:
                self.response._handler_class = self._sender  # type: ignore[attr-defined]
                self.response.close()  # This sends `request_finished`.
        except Exception:
            logger.exception("A response could not be closed")
