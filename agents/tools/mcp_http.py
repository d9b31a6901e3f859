"""The HTTP client that is lent to the MCP SDK for one tool call."""

import asyncio
from typing import Any

import httpx2
import msgspec

from agents.tools.tool import Invocation, OutcomeUnknown

CLOSE_TIMEOUT = 2


class _Message(msgspec.Struct):
    method: str = ""


class OneCallClient(httpx2.AsyncClient):
    """Sends `tools/call` at most once, and notes how far it got, which the SDK does not tell."""

    def __init__(
        self, invocation: Invocation, call_headers: dict[str, str], **options: Any
    ) -> None:
        super().__init__(**options)
        self._invocation = invocation
        # The handshake goes without these. A gateway would take one idempotency key on two
        # requests for a repeat.
        self._call_headers = call_headers
        self._endpoint: httpx2.URL | None = None
        self.call_response: httpx2.Response | None = None

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if request.method == "GET" and "Last-Event-ID" not in request.headers:
            # This optional stream is for a server's news, which one call has no use for. A 405 is
            # the protocol's way to go without it.
            return httpx2.Response(405, request=request)
        request.url = self._endpoint or request.url
        if request.method == "DELETE":
            # The SDK ends its session even after a timeout or a stop, and would wait for ever.
            async with asyncio.timeout(CLOSE_TIMEOUT):
                return await super().send(request, **options)
        if _is_tool_call(request):
            return await self._send_call(request, **options)
        response = await super().send(request, **options)
        if response.is_success:
            # The SDK follows a redirect, such as one to a trailing slash, by sending again. The
            # call goes straight to where the handshake was led.
            self._endpoint = request.url
        return response

    async def _send_call(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if self._invocation.has_begun:
            raise OutcomeUnknown("The tool's server asked for the call to be sent again.")
        request.headers.update(self._call_headers)
        request.extensions["trace"] = self._trace
        self.call_response = await super().send(request, **options)
        return self.call_response

    async def _trace(self, event: str, details: dict[str, Any]) -> None:
        # A proxy's tunnel is opened by a CONNECT, which is traced too.
        if event.endswith("send_request_headers.started") and details["request"].method == b"POST":
            self._invocation.begin()


def _is_tool_call(request: httpx2.Request) -> bool:
    if request.method != "POST":
        return False
    return msgspec.json.decode(request.read(), type=_Message).method == "tools/call"
