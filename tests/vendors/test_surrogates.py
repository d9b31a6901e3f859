"""Some vendors cut their text by UTF-16 units, and so through the middle of an emoji."""

import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.fake_vendor import Calls, Think

HIGH, LOW = "\ud83d", "\ude00"
NEXT_READ = 0.12  # A pause after which the next delta comes in another read.
BOTH_WIRES = pytest.mark.parametrize("name", ["chatgpt", "ollama"])


def arguments_delta(index, piece):
    fragment = {"index": index, "function": {"name": "f", "arguments": piece}}
    return {"choices": [{"delta": {"tool_calls": [fragment]}}]}


@BOTH_WIRES
@pytest.mark.parametrize("pause", [0, NEXT_READ])
def test_an_emoji_in_two_deltas_is_stored_whole(client, vendor, make_agent, name, pause):
    make_agent(vendor=name)
    vendor.will(Think(HIGH), pause, Think(LOW), f"a{HIGH}", pause, f"{LOW}b")
    chat = client.chat()
    assert (chat["state"], chat["reasoning"], chat["answer"]) == ("completed", "😀", "a😀b")


@BOTH_WIRES
def test_a_half_with_no_partner_becomes_the_replacement_character(call, vendor, name):
    vendor.will(Think(HIGH), f"{LOW}a{HIGH}", NEXT_READ, "b", HIGH)
    got = call(name)
    assert (got.reasoning, got.text, got.error) == ("\ufffd", "\ufffda\ufffdb\ufffd", None)


def test_halves_that_come_as_raw_bytes_are_joined_too(call, vendor):
    events = [{"choices": [{"delta": {"content": half}}]} for half in (HIGH, LOW)]
    lines = [f"data: {json.dumps(event, ensure_ascii=False)}\n\n" for event in events]
    vendor.will(*(line.encode(errors="surrogatepass") for line in lines))
    assert call("chatgpt").text == "😀"


def test_a_half_in_ollamas_whole_call_is_replaced(call, vendor):
    vendor.will(Calls([("f", {"a": HIGH})]))
    assert call("ollama").arguments == {None: '{"a":"\ufffd"}'}


def test_a_half_in_an_id_a_name_or_an_error_can_be_stored(client, vendor):
    fragment = {"index": 0, "id": HIGH, "function": {"name": LOW, "arguments": "{}"}}
    vendor.will({"id": HIGH, "choices": [{"delta": {"tool_calls": [fragment]}}]})
    vendor.will("a", {"error": {"message": HIGH}})
    chat = client.chat()
    assert (chat["tool_calls"][0]["name"], chat["error"]["code"]) == ("\ufffd", "unavailable")


def expected_text(units):
    """Written apart from the product's codec: pairs first, and then what is left."""
    return units.replace(HIGH + LOW, "😀").replace(HIGH, "\ufffd").replace(LOW, "\ufffd")


@BOTH_WIRES
@settings(max_examples=40)
@given(data=st.data())
def test_the_result_does_not_depend_on_where_the_deltas_are_cut(
    call, vendor, monkeypatch, name, data
):
    monkeypatch.setattr("vendors.transport.connections.READ_INTERVAL", 0)
    fields = {"text": str, "reasoning": Think}
    if name != "ollama":  # Its calls come whole.
        fields |= {0: lambda p: arguments_delta(0, p), 1: lambda p: arguments_delta(1, p)}
    units = st.lists(st.sampled_from(["a", "狐", HIGH + LOW, HIGH, LOW]), max_size=8).map("".join)
    whole, deltas = {}, {}
    for field, as_step in fields.items():
        whole[field] = text = data.draw(units)
        cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=6)))
        deltas[field] = [as_step(text[a:b]) for a, b in pairwise([0, *cuts, len(text)])]
    steps = []
    for field in data.draw(st.permutations([f for f in fields for _ in deltas[f]])):
        steps += [deltas[field].pop(0), data.draw(st.sampled_from([0, 0.003]))]
    vendor.will(*steps)

    got = call(name)

    assert got.error is None
    assert {"text": got.text, "reasoning": got.reasoning, **got.arguments} == {
        field: expected_text(text) for field, text in whole.items()
    }
