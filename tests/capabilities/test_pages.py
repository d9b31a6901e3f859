import gzip
import time
from types import SimpleNamespace

import pytest

from agents.extraction import pages
from agents.extraction.addresses import is_public
from chats.models import ChatInfo
from tests.support.client import ASK, Answer, refusal
from tests.support.receiver import http_server

ARTICLE = "狐狸是一种聪明的动物，生活在森林和草原上，主要在夜间捕食老鼠和兔子。" * 8
PAGE = f"""<html><head><meta charset=gb2312></head>
<body><nav><a href=/>首页菜单</a></nav><article><p>{ARTICLE}</p></article></body></html>"""


@pytest.mark.parametrize(
    "address",
    """0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.2 169.254.169.254 172.16.0.1 192.0.0.192 192.168.1.1 198.18.0.1
    224.0.0.1 255.255.255.255 168.63.129.16 :: ::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 2001::1 fc00::1
    fe80::1 fec0::1 ff02::1""".split(),
)
def test_other_ranges_on_the_pure_check(address):
    assert not is_public(address)
    assert is_public("93.184.216.34")
    assert is_public("2606:2800:220:1::1")


@pytest.fixture
def site(settings):
    """Two servers on loopback, of which the operator has allowed only the first."""
    asked, secret_asked = [], []

    def respond(path, headers, body):
        asked.append((path, headers["Host"]))
        time.sleep(path == "/slow")
        return {
            "/moved": (302, {"Location": "/"}, b""),
            "/loop": (302, {"Location": "/loop"}, b""),
            "/inward": (302, {"Location": secret}, b""),
            "/inward-by-name": (302, {"Location": secret.replace("127.0.0.1", "localhost")}, b""),
            "/missing": (404, {}, b""),
            "/bomb": (200, {"Content-Encoding": "gzip"}, gzip.compress(b" " * 6 * 2**20)),
        }.get(path) or (200, {"Content-Type": "text/html"}, PAGE.encode("gbk"))

    pages._recent.clear()
    with (
        http_server(lambda *request: secret_asked.append(request) or (200, {}, b"")) as secret,
        http_server(respond) as url,
    ):
        url = url.replace("127.0.0.1", "localhost")
        settings.HUB_FETCH_INTERNAL_HOSTS = [url.removeprefix("http://")]
        yield SimpleNamespace(url=url, secret=secret, asked=asked)
    assert secret_asked == []


def test_the_originals_flow_reads_a_gbk_pages_main_text_once(client, vendor, site):
    body = {"agent": "test", "content": "Q", "session": "s", "url": f"{site.url}/moved"}
    vendor.will("A")
    assert Answer(client.post(f"{ASK}/flow/analyze_webpage_jsoup", json=body)).text == "A"
    follow_up = client.chat("Q2", session="s")

    assert all(ARTICLE in call.texts[-1] and "菜单" not in call.texts[-1] for call in vendor.calls)
    assert follow_up["sources"][0]["url"] == body["url"]
    assert site.asked == [(path, site.url.removeprefix("http://")) for path in ("/moved", "/")]


@pytest.mark.parametrize(
    ("path", "code", "words"),
    [
        ("/inward", "url_not_public", "127.0.0.1"),
        ("/inward-by-name", "url_not_public", "localhost"),
        ("/loop", "page_unavailable", "redirects"),
        ("/missing", "page_unavailable", "404"),
        ("/bomb", "page_unavailable", "HUB_MAX_PAGE_BYTES"),
        ("/slow", "page_unavailable", "HUB_FETCH_TIMEOUT"),
    ],
)
def test_a_page_that_cannot_be_read_fails_the_turn_by_name(
    client, vendor, site, settings, path, code, words
):
    settings.HUB_FETCH_TIMEOUT = 0.5 if path == "/slow" else 15
    error = client.chat(url=site.url + path)["error"]
    assert (error["code"], words in error["message"], vendor.calls) == (code, True, [])


def test_what_can_be_told_from_the_address_is_refused_at_once(client, site):
    assert refusal(client.try_chat(url=site.secret)) == (400, "url_not_public")
    for url in (
        "file:///etc/hostname",
        site.url.replace("//", "//user:password@"),
        "http://",
        "words",
    ):
        assert refusal(client.try_chat(url=url)) == (400, "invalid_request")
    assert not ChatInfo.objects.exists()
