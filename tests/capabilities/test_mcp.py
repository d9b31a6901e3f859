"""Calls to a real MCP server, in the protocols of 2025 and 2026."""

import asyncio
import base64
import sys
from pathlib import Path

import httpx
import pytest

from agents.config import AgentConfig
from agents.tools import mcp_http, servers
from agents.tools.mcp_results import MAX_IMAGE_BYTES, MAX_IMAGES
from agents.tools.models import ToolServer
from agents.tools.toolbox import Toolbox
from hub.base.jsonstream import encode
from hub.tenants.access import Caller
from tests.capabilities.samples import png
from tests.support.processes import Process, free_port

both_protocols = pytest.mark.parametrize("path", ["/2025", "/2026"])
PNG = base64.b64encode(png()).decode()


class Shop:
    def __init__(self, url):
        self.url = url

    def toolbox(self, path, *, listed_at=None):
        listing = ToolServer(base_url=self.url + (listed_at or path))
        tools = asyncio.run(servers.list_tools(listing))
        ToolServer.objects.create(name="shop", base_url=self.url + path, tools=tools)
        self.requests()
        return stored_toolbox()

    def requests(self):
        return httpx.get(f"{self.url}/requests").json()

    def methods(self):
        return [request["method"] for request in self.requests()]


@pytest.fixture(scope="module")
def process(tmp_path_factory):
    port = free_port()
    command = [sys.executable, Path(__file__).with_name("mcp_server.py"), port]
    with Process(command, tmp_path_factory.mktemp("mcp"), port=port) as server:
        yield server


@pytest.fixture
def shop(process, tenant):
    return Shop(process.url)


def stored_toolbox():
    names = [f"shop/{name}" for name in ToolServer.objects.get().tools]
    return Toolbox.of(1, AgentConfig(vendor="echo", model="echo", tools=names))


def call(toolbox, name, **arguments):
    given = encode(arguments).decode()
    return asyncio.run(toolbox.run(f"shop_{name}", given, Caller(1, 1), key="key-1"))


def text(words):
    return {"type": "text", "text": words}


@both_protocols
def test_the_key_goes_with_the_call_and_with_no_other_request(shop, path):
    assert call(shop.toolbox(path), "key").text == "key-1 key-1"
    assert [request["method"] for request in shop.requests() if request["key"]] == ["tools/call"]


@pytest.mark.parametrize(
    ("path", "methods"),
    [
        ("/2025", ["initialize", "notifications/initialized", "tools/call", "DELETE"]),
        (
            "/moved",
            ["initialize", "initialize", "notifications/initialized", "tools/call", "DELETE"],
        ),
        ("/2026", ["server/discover", "tools/call"]),
    ],
)
def test_a_call_makes_no_needless_request(shop, path, methods):
    assert call(shop.toolbox(path), "sizes").text == "38\n39"
    assert shop.methods() == methods


@pytest.mark.parametrize(("listed_at", "path"), [("/2025", "/2026"), ("/2026", "/2025")])
def test_a_server_that_changed_its_protocol_since_the_listing_still_works(shop, listed_at, path):
    assert not call(shop.toolbox(path, listed_at=listed_at), "key").is_error


def test_a_read_only_or_idempotent_tool_is_repeatable(shop):
    toolbox = shop.toolbox("/mcp")
    assert list(filter(toolbox.is_repeatable, toolbox.tools)) == ["shop_key", "shop_sizes"]


def test_a_tool_that_was_stored_without_hints_runs_and_is_not_repeatable(shop):
    tools = {"key": {"description": "", "parameters": {"type": "object"}}}
    ToolServer.objects.create(name="shop", base_url=f"{shop.url}/2025", tools=tools)
    assert not stored_toolbox().is_repeatable("shop_key")
    assert not call(stored_toolbox(), "key").is_error


def test_admin_shows_which_tools_are_repeatable(shop, admin):
    fields = {"tenant": 1, "name": "shop", "base_url": f"{shop.url}/mcp"}
    saved = admin.submit("/admin/agents/toolserver/add/", **fields)
    assert saved.text.count("<td>repeatable</td>") == 2
    assert "key (repeatable), " in admin.get("/admin/agents/toolserver/").text


@both_protocols
def test_every_kind_of_content_reaches_the_model_or_is_named(shop, path):
    content = [
        {"type": "resource_link", "uri": "shop://1", "name": "Bill", "description": "For May"},
        {"type": "resource", "resource": {"uri": "shop://2", "text": "Terms"}},
        {"type": "resource", "resource": {"uri": "shop://3", "blob": PNG, "mimeType": "image/png"}},
        {"type": "resource", "resource": {"uri": "shop://4", "blob": "", "mimeType": "font/ttf"}},
        {"type": "image", "data": PNG, "mimeType": "image/jpeg"},
        {"type": "image", "data": "PHN2Zy8+", "mimeType": "image/svg+xml"},
        {"type": "image", "data": "A", "mimeType": "image/png"},
        {"type": "audio", "data": "AAAA", "mimeType": "audio/wav"},
    ]
    output = call(shop.toolbox(path), "give", result={"content": content})
    assert output.images == (f"data:image/png;base64,{PNG}",) * 2
    assert output.text.splitlines() == [
        "[link shop://1] Bill: For May",
        "[resource shop://2]",
        "Terms",
        "[resource shop://3]",
        "[image 1]",
        "[resource shop://4]",
        "[font/ttf left out: binary data is not passed on]",
        "[image 2]",
        "[image/svg+xml left out: it is not a PNG, JPEG, GIF or WebP image]",
        "[image/png left out: it is not valid base64]",
        "[audio/wav left out: audio is not passed on]",
    ]


@pytest.mark.parametrize(
    ("content", "told"),
    [
        ([text("One order.")], 'One order.\n{"id":7}'),
        ([text('{ "id": 7 }')], '{ "id": 7 }'),
        ([], '{"id":7}'),
    ],
)
def test_structured_content_is_given_once(shop, content, told):
    result = {"content": content, "structuredContent": {"id": 7}}
    assert call(shop.toolbox("/mcp"), "give", result=result).text == told


@pytest.mark.parametrize(
    ("sizes", "kept"), [([9] * (MAX_IMAGES + 1), MAX_IMAGES), ([MAX_IMAGE_BYTES - 9, 10, 9], 2)]
)
def test_images_beyond_the_limits_are_left_out_and_named(shop, sizes, kept):
    output = call(shop.toolbox("/2025"), "photos", sizes=sizes)
    assert len(output.images) == kept
    assert output.text.count("image/jpeg left out") == 1


@both_protocols
@pytest.mark.parametrize("code", [-32000, -32602, -32603])
def test_a_json_rpc_error_keeps_its_words(shop, path, code):
    output = call(shop.toolbox(path), "refuse", code=code)
    assert output.text == f'Error {code}: The card has expired.\n{{"card":"visa"}}'
    assert (output.effect, output.is_error) == ("ran", True)


def test_arguments_that_belong_in_headers_are_there_the_first_time(shop):
    assert call(shop.toolbox("/2026"), "regional", region="north").text == "north"
    assert shop.methods().count("tools/call") == 1


def test_a_tool_that_asks_to_be_called_again_is_not(shop):
    assert "asked for input" in call(shop.toolbox("/2026"), "unfinished").text
    assert shop.methods().count("tools/call") == 1


@both_protocols
@pytest.mark.parametrize(
    ("fault", "effect"),
    [("cut", "unknown"), ("504", "unknown"), ("307", "unknown"), ("401", "not_run")],
)
def test_a_call_that_gets_no_answer_is_sent_once(shop, path, fault, effect):
    output = call(shop.toolbox(f"{path}?fault={fault}"), "whoami")
    assert output.effect == effect
    assert ("may or may not have taken effect" in output.text) == (effect == "unknown")
    assert shop.methods().count("tools/call") == 1


def test_a_timeout_after_sending_leaves_the_effect_unknown(shop, settings):
    toolbox = shop.toolbox("/2026")
    settings.HUB_TOOL_TIMEOUT = 1
    assert call(toolbox, "wait").effect == "unknown"


def test_a_result_too_large_to_read_leaves_the_effect_unknown(shop, monkeypatch):
    toolbox = shop.toolbox("/2025")
    monkeypatch.setattr(servers, "MAX_EVENT_BYTES", 10_000)
    assert call(toolbox, "photos", sizes=[20_000]).effect == "unknown"


def test_a_server_that_cannot_be_reached_ran_nothing(shop):
    shop.toolbox("/2025")
    ToolServer.objects.update(base_url=f"http://127.0.0.1:{free_port()}/mcp")
    assert call(stored_toolbox(), "key").effect == "not_run"


def test_a_session_that_never_closes_does_not_outlast_a_timeout(shop, settings, monkeypatch):
    monkeypatch.setattr(mcp_http, "CLOSE_TIMEOUT", 0.05)
    toolbox = shop.toolbox("/2025?fault=linger", listed_at="/2025")
    settings.HUB_TOOL_TIMEOUT = 1
    assert call(toolbox, "wait").effect == "unknown"


def test_a_session_that_never_closes_does_not_lose_the_result(shop, monkeypatch):
    monkeypatch.setattr(mcp_http, "CLOSE_TIMEOUT", 0.05)
    toolbox = shop.toolbox("/2025?fault=linger", listed_at="/2025")
    assert call(toolbox, "key").text == "key-1 key-1"
