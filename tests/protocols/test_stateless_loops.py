"""A client that keeps the history itself never sees the agent's own calls."""

import pytest

from chats.models import ChatInfo
from tests.protocols import shop
from tests.support.fake_vendor import Calls

WEATHER = [{"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}]
ASKS_WEATHER = Calls([("weather", {"city": "Oslo"})])
REFUND = Calls([("refund", {"order": 7})])


@pytest.fixture(autouse=True)
def _unguarded(ran, make_agent):
    make_agent(tools=["refund"])


def step(sdk, messages, result):
    """Returns the history with the model's next call and its result."""
    said = (
        sdk.chat.completions.create(model="test", messages=messages, tools=WEATHER)
        .choices[0]
        .message
    )
    results = [
        {"role": "tool", "tool_call_id": c.id, "content": result} for c in said.tool_calls or ()
    ]
    return [*messages, said.model_dump(exclude_none=True), *results]


def history(earlier):
    return [
        {"role": "user", "content": earlier},
        {"role": "assistant", "content": "So?"},
        {"role": "user", "content": "Yes"},
    ]


def test_the_model_keeps_knowing_of_the_agents_call(sdk, vendor):
    for each in (ASKS_WEATHER, REFUND, ASKS_WEATHER, ASKS_WEATHER):
        vendor.will(each)
    messages = history("Hello")
    for result in ("first", "second", "third", None):
        messages = step(sdk, messages, result)
    results = [m["content"] for m in vendor.last.body["messages"] if m["role"] == "tool"]
    [refund] = ChatInfo.objects.last().parts.filter(state="completed")
    assert (results[0], results[2:], len(shop.ran)) == ("first", ["second", "third"], 1)
    assert vendor.last.texts[:3] == ["Hello", "So?", "Yes"]
    assert "refund" in refund.data


def test_results_do_not_reach_a_conversation_with_another_history(sdk, vendor):
    vendor.will(REFUND)
    vendor.will(ASKS_WEATHER)
    messages = step(sdk, history("I am Ann"), "sun")
    step(sdk, [*history("I am Bob"), *messages[3:]], None)
    assert [m["content"] for m in vendor.last.body["messages"] if m["role"] == "tool"] == ["sun"]
