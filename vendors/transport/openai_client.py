"""The SDK's client for one endpoint, which posts JSON that is encoded already."""

from typing import Any

import httpx2
import openai
from httpx_aiohttp.httpx2 import AiohttpTransport

from vendors.transport import connections
from vendors.transport.stream import raise_for_status
from vendors.types import Endpoint

# A cookie would be shared by all tenants, and x-stainless-* tell the vendor of this host's system.
_LEFT_OUT = (b"content-length", b"cookie", b"x-stainless-")


class Client(openai.AsyncOpenAI):
    user_agent = f"AsyncOpenAI/Python {openai.__version__}"  # the SDK's, which vendors know

    def __init__(self, endpoint: Endpoint, *, is_openai: bool) -> None:
        proxy = connections.proxy_for(endpoint.base_url)
        transport = AiohttpTransport(
            client=connections.current().session, proxy=httpx2.Proxy(proxy) if proxy else None
        )
        super().__init__(
            base_url=endpoint.base_url,
            api_key=endpoint.key or "none",
            max_retries=0,  # it would send a request that failed for billing three times
            # The hook comes before the SDK, which would read an error's body however long it is.
            http_client=httpx2.AsyncClient(
                transport=transport, event_hooks={"response": [raise_for_status]}
            ),
        )
        # The SDK reads an organisation, a project and headers from the environment. They belong
        # to the key that is set beside them, and to no other.
        if not (is_openai and endpoint.source in ("CHATGPT_KEY", "OPENAI_API_KEY")):
            self.organization = self.project = self.admin_api_key = None
            self._custom_headers = {}
        self._heads: dict[str, tuple[httpx2.URL, httpx2.Headers]] = {}

    def _build_request(self, options: Any, *, retries_taken: int = 0) -> httpx2.Request:
        """A path's address and headers never change, and working them out is half of a send."""
        if options.url not in self._heads:
            first = super()._build_request(options)
            kept = [
                (name, value)
                for name, value in first.headers.raw
                if not name.lower().startswith(_LEFT_OUT)
            ]
            self._heads[options.url] = first.url, httpx2.Headers(kept)
        url, headers = self._heads[options.url]
        extensions = {"timeout": options.timeout.as_dict()}
        return httpx2.Request(
            "POST", url, headers=headers, content=options.content, extensions=extensions
        )
