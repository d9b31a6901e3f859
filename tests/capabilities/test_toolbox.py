"""What a Python tool is given, and what is known of its effect afterwards."""

import asyncio
import sys
import threading

import msgspec
import pytest

from agents.config import AgentConfig
from agents.tools import functions, repeatable
from agents.tools.threads import ToolThreads
from agents.tools.toolbox import Toolbox
from hub.tenants.access import Caller

released = threading.Event()
paid = []


def pay(amount: int, call):
    paid.append(amount)
    return call


def block():
    released.wait()


async def hang():
    await asyncio.Event().wait()


@repeatable
async def look():
    await asyncio.Event().wait()


async def fail(how):
    if how == "exit":
        sys.exit(1)
    raise {"timeout": TimeoutError, "decode": msgspec.DecodeError}[how]("secret")


@pytest.fixture
def toolbox(tenant, settings):
    names = ["pay", "block", "hang", "look", "fail"]
    settings.HUB_TOOLS = [f"{__name__}.{name}" for name in names]
    paid.clear()
    released.clear()
    yield Toolbox.of(tenant.pk, AgentConfig(vendor="echo", model="echo", tools=names))
    released.set()


def call(toolbox, name, arguments="{}"):
    return toolbox.run(name, arguments, Caller(1, 1), key="key-1")


def test_the_model_neither_sees_nor_fills_the_key(toolbox):
    assert list(toolbox.tools["pay"].parameters["properties"]) == ["amount"]
    assert asyncio.run(call(toolbox, "pay", '{"amount": 1, "call": "forged"}')).text == "key-1"


def test_only_a_marked_function_is_repeatable(toolbox):
    assert [name for name in [*toolbox.tools, "nothing"] if toolbox.is_repeatable(name)] == ["look"]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("nothing", "{}"), ("pay", "[]"), ("pay", '{"amount": "x"}'), ("pay", '{"a": "\ud800"}')],
)
def test_a_bad_call_is_not_run(toolbox, name, arguments):
    output = asyncio.run(call(toolbox, name, arguments))
    assert (output.effect, output.is_error) == ("not_run", True)


@pytest.mark.parametrize("how", ["timeout", "decode", "exit"])
def test_a_tools_own_error_is_not_taken_for_the_hubs(toolbox, how):
    output = asyncio.run(call(toolbox, "fail", f'{{"how": "{how}"}}'))
    assert (output.effect, output.text) == ("ran", "The tool failed, or cannot be reached.")


@pytest.mark.parametrize(("name", "warned"), [("hang", True), ("block", True), ("look", False)])
def test_a_timeout_leaves_the_effect_unknown(toolbox, settings, name, warned):
    settings.HUB_TOOL_TIMEOUT = 0.05
    output = asyncio.run(call(toolbox, name))
    assert output.effect == "unknown"
    assert ("may or may not have taken effect" in output.text) == warned


def test_a_timeout_while_waiting_for_a_thread_is_not_run(toolbox, settings, monkeypatch):
    monkeypatch.setattr(functions, "_threads", ToolThreads(per_user=1))

    async def scenario():
        first = asyncio.create_task(call(toolbox, "block"))
        await asyncio.sleep(0)
        settings.HUB_TOOL_TIMEOUT = 0.05
        output = await call(toolbox, "pay", '{"amount": 1}')
        released.set()
        await first
        return output

    assert asyncio.run(scenario()).effect == "not_run"
    assert paid == []


def test_a_call_that_finds_every_thread_hanging_is_not_run(toolbox, settings, monkeypatch):
    monkeypatch.setattr(functions, "_threads", ToolThreads(per_user=1))
    settings.HUB_TOOL_TIMEOUT = 0.05
    asyncio.run(call(toolbox, "block"))
    assert asyncio.run(call(toolbox, "pay", '{"amount": 1}')).effect == "not_run"
