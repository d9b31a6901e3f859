"""Serve Django over ASGI with one trip to a database thread for each request.

Middleware and view run there as ordinary synchronous code.
"""

import asyncio
import logging
import re
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import IO

from asgiref.sync import sync_to_async
from django.conf import settings
from django.core.handlers.asgi import ASGIRequest
from django.core.handlers.base import BaseHandler
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.urls import set_script_prefix

from hub.base import database, fair_share, logs, tracing
from hub.base.errors import Refusal, cannot_store, limit_reached
from hub.base.http import Later, Receive, Scope, Send, Stream, send_response, until_disconnect
from hub.base.ids import new_id
from hub.base.request_cycle import RequestCycle, disconnect_djangos_receivers

logger = logging.getLogger("hub.requests")

_REQUEST_ID = re.compile(r"[A-Za-z0-9_.-]{1,64}")
_CLIENT_LEFT = 499  # This is logged, as nginx does, when no status was sent.
_SMALL_BODY_BYTES = 2**17
_SECONDS_BETWEEN_READS = 0.002
_SECONDS_PER_REFUSAL = 0.02  # Refusing takes the event loop's time too, so a flood is spread out.


@dataclass(frozen=True, slots=True)
class Plan:
    """How to serve a request, as far as its head tells."""

    pool: database.Pool | None  # With none, its view needs no database and runs on the event loop.
    body_limit: int
    stranger: str = ""
    is_async: bool = False  # An async view may wait for long, so it takes no thread of the pool.


class Request(ASGIRequest):
    # This says why the body was not accepted. The middleware answers with it, in place of the view.
    refusal: Refusal | None = None

    @property
    def body_size(self) -> int:
        return int(self.META.get("CONTENT_LENGTH") or 0)


class Handler(BaseHandler):
    def __init__(self, plan_for: Callable[[Request], Plan]) -> None:
        self.load_middleware()
        self._plan_for = plan_for
        disconnect_djangos_receivers()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        parent = {"traceparent": dict(scope["headers"]).get(b"traceparent", b"").decode("latin-1")}
        with tracing.span(scope["method"], kind="SERVER", parent=parent), ExitStack() as until_sent:
            began = time.monotonic()
            cycle = RequestCycle(type(self), scope)
            try:
                route = await self._answer(scope, receive, cycle, until_sent)
                if route is None:
                    return
                sender = _ResponseSender(cycle, send, head_only=scope["method"] == "HEAD")
                try:
                    await sender.run(receive)
                finally:
                    _report(scope["method"], route, sender.status, time.monotonic() - began)
            finally:
                await cycle.finish()

    async def _answer(
        self, scope: Scope, receive: Receive, cycle: RequestCycle, until_sent: ExitStack
    ) -> str | None:
        """Gives the cycle its response. Returns the route, or None if the body never came whole.

        What is put on `until_sent` is let go once the response has been sent.
        """
        # Django would decode the query before anything could catch the error.
        scope["query_string"] = scope["query_string"].decode(errors="replace").encode()
        with ExitStack() as body_resources:
            body = tempfile.SpooledTemporaryFile(_SMALL_BODY_BYTES)  # noqa: SIM115
            body_resources.callback(_discard, body)
            try:
                request = Request(scope, body)
            except (ValueError, LookupError):
                await cycle.start_from_event_loop()
                problem = "The Content-Type cannot be read."
                cycle.response = HttpResponse(problem, "text/plain", status=400)
                return ""
            if request.META["SCRIPT_NAME"]:
                set_script_prefix(request.META["SCRIPT_NAME"])
            plan = self._plan_for(request)
            share = until_sent.enter_context(fair_share.request_of(plan.stranger))
            if share and share.excess_requests:
                request.refusal = _too_many_requests()
                await asyncio.sleep(min(share.excess_requests * _SECONDS_PER_REFUSAL, 1))
            elif share and _may_be_large(request, plan.body_limit):
                await share.large_bodies.acquire()
                body_resources.callback(share.large_bodies.release)
                await share.wait_for_large_body()
            if not (request.refusal or await _read_body(request, body, receive, plan.body_limit)):
                return None
            response = cycle.response = await self._run_view(request, plan, cycle, receive)
            if isinstance(response, Later | Stream):
                # These last long, and must not keep their request in memory.
                response._resource_closers.remove(request.close)  # type: ignore[union-attr]
            if _may_read_body(response):
                until_sent.push(body_resources.pop_all())
        return f"/{request.resolver_match.route}" if request.resolver_match else ""

    async def _run_view(
        self, request: Request, plan: Plan, cycle: RequestCycle, receive: Receive
    ) -> HttpResponseBase | None:
        """Returns None if the client left while an async view ran, which cancels that view."""
        client_id = request.META.get("HTTP_X_REQUEST_ID", "")
        request_id = client_id if _REQUEST_ID.fullmatch(client_id) else new_id()
        logs.request_id.set(request_id)

        def start_and_respond() -> HttpResponseBase:
            cycle.start()
            return self.get_response(request)

        response: HttpResponseBase | None
        if plan.pool is None or request.refusal:
            await cycle.start_from_event_loop()
            response = self.get_response(request)
        elif plan.is_async:
            await cycle.use_own_thread()
            response = await until_disconnect(receive, sync_to_async(start_and_respond)())
        elif plan.pool is database.pool and request.body_size > _SMALL_BODY_BYTES:
            response = await database.bulk_pool.run(start_and_respond)
        else:
            response = await plan.pool.run(start_and_respond)
        if response is not None:
            response["X-Request-Id"] = request_id
        return response


class _ResponseSender:
    """Sends a cycle's response, and knows which status the client was given."""

    def __init__(self, cycle: RequestCycle, send: Send, *, head_only: bool) -> None:
        self._cycle = cycle
        self._send = send
        self._head_only = head_only
        self.status = _CLIENT_LEFT

    async def run(self, receive: Receive) -> None:
        if (response := self._cycle.response) is None:
            return
        if response.streaming or isinstance(response, Later):
            await until_disconnect(receive, self._deliver(response))
        else:
            await self._deliver(response)

    async def _deliver(self, response: HttpResponseBase) -> None:
        if isinstance(response, Later):
            try:
                response = self._cycle.response = await response.resolve()
            except Exception:
                self.status = 500  # The server sends this when the error reaches it.
                raise
        if _is_djangos_stream(response):
            await self._cycle.use_own_thread()
        self.status = response.status_code
        await send_response(response, self._send, head_only=self._head_only)


def _is_djangos_stream(response: HttpResponseBase) -> bool:
    """Such a response's iterator may block or use the ORM, which a `Stream`'s never does."""
    return response.streaming and not isinstance(response, Stream)


def _may_read_body(response: HttpResponseBase | None) -> bool:
    if isinstance(response, Later):
        return response.uses_body
    return response is not None and _is_djangos_stream(response)


def _may_be_large(request: Request, limit: int) -> bool:
    is_chunked = "HTTP_TRANSFER_ENCODING" in request.META
    return is_chunked or _SMALL_BODY_BYTES < request.body_size <= limit


async def _read_body(request: Request, body: IO[bytes], receive: Receive, limit: int) -> bool:
    """Read the body, and return False if the client left.

    A body past its limit is left unread, and the view refuses it.
    """
    declared = request.body_size
    more = True
    try:
        while more and max(declared, body.tell()) <= limit:
            message = await receive()
            if message["type"] == "http.disconnect":
                return False
            body.write(message.get("body", b""))
            more = message.get("more_body", False)
            if more and fair_share.current.get():  # A fast line must not keep the event loop busy.
                await asyncio.sleep(_SECONDS_BETWEEN_READS)
        # A chunked body declares no length.
        request.META["CONTENT_LENGTH"] = str(max(declared, body.tell()))
        body.seek(0)
    except OSError as error:
        request.refusal = cannot_store(error)
    return True


def _discard(body: IO[bytes]) -> None:
    with suppress(OSError):  # Closing writes what is buffered, which a full disk refuses again.
        body.close()


def _too_many_requests() -> Refusal:
    limit = f"{settings.HUB_TOKEN_REQUESTS_AT_ONCE} requests at once (HUB_TOKEN_REQUESTS_AT_ONCE)"
    return limit_reached(f"a user token's {limit}", 1)


def _report(method: str, route: str, status: int, seconds: float) -> None:
    """Trace and log a request by its route, as a path or query may hold a user's name or words."""
    attributes = {
        "http.request.method": method,
        "http.route": route,
        "http.response.status_code": status,
    }
    tracing.describe(attributes, name=f"{method} {route}")
    if not route.startswith(("/health", "/metrics")):
        logger.info(
            "%s %s %d",
            method,
            route,
            status,
            extra={"fields": {"status": status, "ms": round(seconds * 1000)}},
        )
