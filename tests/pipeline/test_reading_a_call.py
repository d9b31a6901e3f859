"""A tool call that is read while another request decides it."""

import pytest
from django.db import connection

from chats.models import Part
from chats.store.tool_calls import stored_calls
from tests.support.fake_vendor import Calls


def refund() -> str:
    return "Refunded."


@pytest.fixture
def key(client, vendor, make_agent, settings):
    """Of a call that waits for approval."""
    settings.HUB_TOOLS = [f"{__name__}.refund"]
    make_agent(tools=["refund"], tool_approval={"refund": "user"})
    vendor.will(Calls([("refund", {})]))
    return client.chat()["tool_calls"][0]["key"]


def test_a_call_that_no_longer_waits_is_never_read_without_its_decision(client, vendor, key):
    rows = list(Part.objects.filter(key=key))
    vendor.will("Done.")

    def decide_before_the_parts_are_read(execute, sql, *rest):
        if "chat_part" in sql:
            client.post(f"/api/v1/tool-calls/{key}/decision", json={"approve": True})
        return execute(sql, *rest)

    with connection.execute_wrapper(decide_before_the_parts_are_read):
        [stored] = stored_calls(rows)
    assert stored.record.decision.approved
