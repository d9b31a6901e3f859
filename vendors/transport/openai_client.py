"""The SDK's client for one endpoint, which posts JSON that is encoded already."""

from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx2
import openai
from httpx_aiohttp.httpx2 import AiohttpTransport

from vendors.transport import connections
from vendors.transport.stream import raise_for_status
from vendors.types import Endpoint


class Client(openai.AsyncOpenAI):
    # This is the SDK's own user agent, which vendors know.
    user_agent = f"AsyncOpenAI/Python {openai.__version__}"

    def __init__(self, endpoint: Endpoint, *, is_openai: bool) -> None:
        # The SDK reads an organisation, a project and headers from the environment. They belong
        # to the key that is set beside them, and to no other.
        self._uses_environment = is_openai and endpoint.source in ("CHATGPT_KEY", "OPENAI_API_KEY")
        proxy = connections.proxy_for(endpoint.base_url)
        transport = AiohttpTransport(
            client=connections.current().session, proxy=httpx2.Proxy(proxy) if proxy else None
        )
        http_client = httpx2.AsyncClient(
            transport=transport,
            # It keeps no cookie, as all tenants would share it.
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            # `raise_for_status` runs first, as the SDK would read an error's body of any length.
            event_hooks={"request": [_hide_this_host], "response": [raise_for_status]},
        )
        super().__init__(
            base_url=endpoint.base_url,
            api_key=endpoint.key or "none",
            # The SDK would send a request three times, even one that failed for billing.
            max_retries=0,
            http_client=http_client,
        )
        if not self._uses_environment:
            self.organization = self.project = self.admin_api_key = None

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        if self._uses_environment:
            return super().default_headers
        json = "application/json"
        return {"Accept": json, "Content-Type": json, "User-Agent": self.user_agent}


async def _hide_this_host(request: httpx2.Request) -> None:
    """The SDK's x-stainless-* headers would tell the vendor of this host's system."""
    for name in [name for name in request.headers if name.startswith("x-stainless-")]:
        del request.headers[name]
