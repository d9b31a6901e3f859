"""Which addresses the hub will fetch a page from. Nothing here opens a connection."""

from contextlib import suppress
from ipaddress import IPv6Address, ip_address, ip_network

import httpx
from django.conf import settings

from hub.base.errors import Refusal, invalid

_GLOBAL_V6 = ip_network("2000::/3")
# Python's `is_global` passes these, some only before 3.11.10. The last is Azure's own host service.
_SPECIAL = [
    ip_network(net) for net in ("192.0.0.0/24", "192.88.99.0/24", "2002::/16", "168.63.129.16/32")
]


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address) and ip not in _GLOBAL_V6:
        # This also refuses an IPv4 address that is embedded in an IPv6 one.
        return False
    return ip.is_global and not ip.is_multicast and not any(ip in net for net in _SPECIAL)


def checked_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text.strip())
        is_valid = (
            url.scheme in ("http", "https")
            and url.host
            and not url.userinfo
            and (url.port or 0) < 65_536
        )
    except (httpx.InvalidURL, UnicodeError):
        is_valid = False
    if not is_valid or len(text) > 4000:
        raise invalid("url", "must be an http:// or https:// address with no password in it")
    with suppress(ValueError):  # A host name is checked later, once it is resolved.
        check_addresses(url, [url.host])
    return url


def check_addresses(url: httpx.URL, addresses: list[str]) -> None:
    allowed = {url.host, url.netloc.decode()} & set(settings.HUB_FETCH_INTERNAL_HOSTS)
    if not allowed and not all(map(is_public, addresses)):
        message = f"url: {url.host} is not a public address, and not in HUB_FETCH_INTERNAL_HOSTS."
        raise Refusal(400, "url_not_public", message, field="url")
