"""Python tools that are not async, and the record of every call."""

import asyncio
import logging
import sys
import threading

import pytest
from django.db import DEFAULT_DB_ALIAS, connections

from agents.tools.threads import THREADS_PER_USER, ToolThreads
from agents.tools.tool import ToolError
from hub.tenants.access import user_named
from hub.tenants.models import Tenant
from tests.support.client import Client
from tests.support.fake_vendor import Calls
from tests.support.processes import Hub, wait_for

released = threading.Event()
started = []
used_connections = []


def hang():
    started.append(threading.current_thread())
    released.wait()


def greet(name: str = ""):
    return f"Hello {name}"


def count_tenants():
    used_connections.append(connections[DEFAULT_DB_ALIAS])
    return Tenant.objects.count()


def leave():
    sys.exit(1)


def release_all():
    released.set()
    for thread in started:
        thread.join()


@pytest.fixture(autouse=True)
def _hanging_tools_end():
    released.clear()
    started.clear()
    yield
    release_all()


@pytest.fixture
def ann(client, settings, make_agent):
    names = ["hang", "greet", "count_tenants", "leave"]
    settings.HUB_TOOLS = [f"{__name__}.{name}" for name in names]
    make_agent(tools=names)
    return client.as_user("ann")


def result_of(caller, vendor, tool, **arguments):
    vendor.will(Calls([(tool, arguments)]))
    return caller.chat()["tool_calls"][0]["result"]


def hang_and_stop(caller, vendor):
    """One turn asks for more calls than its user has threads."""
    vendor.will(Calls([("hang", {})] * (THREADS_PER_USER + 3)))
    chat = caller.begin()
    wait_for(lambda: len(started) == THREADS_PER_USER)
    assert caller.post(f"{chat}/stop").json()["state"] == "stopped"


def test_one_users_hanging_calls_do_not_hold_up_another_user(ann, vendor):
    hang_and_stop(ann, vendor)
    assert result_of(ann.as_user("bob"), vendor, "greet", name="Bob") == "Hello Bob"


def test_a_user_whose_threads_all_hang_is_told_so_until_they_end(ann, vendor):
    hang_and_stop(ann, vendor)
    assert "8 of this user's earlier tool calls" in result_of(ann, vendor, "greet")
    release_all()
    assert result_of(ann, vendor, "greet", name="Ann") == "Hello Ann"


def test_stop_cancels_the_calls_that_have_not_started(ann, vendor):
    hang_and_stop(ann, vendor)
    release_all()
    result_of(ann, vendor, "greet")
    assert len(started) == THREADS_PER_USER


def test_calls_beyond_a_users_threads_wait_and_then_run(ann, vendor):
    vendor.will(Calls([("hang", {})] * 16))
    chat = ann.begin()
    wait_for(lambda: len(started) == THREADS_PER_USER)
    released.set()
    calls = ann.events(chat)[-1].data["tool_calls"]
    assert [call["is_error"] for call in calls] == [False] * 16


def test_all_threads_together_are_bounded_and_half_are_kept_for_newcomers():
    threads = ToolThreads(per_user=2, total_limit=4)

    async def hang_twice(user):
        calls = [asyncio.create_task(threads.run(user, hang)) for _ in range(2)]
        await asyncio.sleep(0)
        for call in calls:
            call.cancel()
        await asyncio.gather(*calls, return_exceptions=True)

    async def scenario():
        await hang_twice("ann")
        await hang_twice("bob")
        assert await threads.run("cat", greet) == "Hello "
        await hang_twice("cat")
        with pytest.raises(ToolError, match="4 of the server's"):
            await threads.run("dan", greet)

    asyncio.run(scenario())
    wait_for(lambda: len(started) == 4)


def test_a_tools_database_connection_is_closed(ann, vendor):
    assert result_of(ann, vendor, "count_tenants") == "1"
    assert used_connections[-1].connection is None


def test_a_tool_that_exits_only_fails(ann, vendor):
    assert "The tool failed" in result_of(ann, vendor, "leave")


def test_a_call_is_logged_without_its_text_though_nothing_is_stored(ann, vendor, caplog):
    vendor.will(Calls([("greet", {"name": "a secret"})]))
    ann.post("/v1/responses", json={"model": "test", "input": "Q", "store": False})
    [record] = [each for each in caplog.records if each.name == "hub.requests.tools"]
    assert record.levelno == logging.INFO
    key = record.fields["key"]
    assert key in record.getMessage()
    assert record.fields == {
        "tool": "greet",
        "key": key,
        "tenant_id": 1,
        "user_id": user_named(1, "ann").pk,
    }
    assert "secret" not in caplog.text


@pytest.mark.standalone
def test_sigterm_ends_a_server_whose_tool_hangs(vendor, tmp_path):
    (tmp_path / "stuck.py").write_text("import time\n\ndef sleep():\n    time.sleep(3600)\n")
    env = {"HUB_TOOLS": "stuck.sleep", "HUB_TOOL_TIMEOUT": "0.2", "PYTHONPATH": str(tmp_path)}
    with Hub(tmp_path, env=vendor.environment | env) as hub:
        client = Client(hub.url, hub.first_key)
        configs = {"vendor": "chatgpt", "model": "test", "tools": ["sleep"]}
        client.patch("/api/v1/agents/1", json={"configs": configs}).raise_for_status()
        vendor.will(Calls([("sleep", {})]))
        assert "took over" in client.chat(agent="1")["tool_calls"][0]["result"]
        hub.stop()  # It raises if the process outlives SIGTERM.
