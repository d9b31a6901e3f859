"""The OpenAI Agents SDK installs a package named `agents`, as we do, so it has its own environment."""

import json
import subprocess
from pathlib import Path

import pytest

from chats.models import ChatInfo
from tests.support.fake_vendor import Calls, Think

FOLDER = Path(__file__).parent / "openai_agents"
PYTHON = FOLDER / ".venv/bin/python"

streamed_or_not = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
either_flow = pytest.mark.parametrize("callback", [False, True], ids=["interruption", "callback"])


@pytest.fixture(scope="module")
def sdk_process(tmp_path_factory):
    """One serves all of the tests, since the SDK is slow to import."""
    if not PYTHON.exists():
        pytest.skip(f"make {FOLDER}/.venv, and install requirements.txt into it")
    with subprocess.Popen(
        [PYTHON, "-I", FOLDER / "approve.py"],
        cwd=tmp_path_factory.mktemp("openai-agents"),
        env={"OPENAI_AGENTS_DISABLE_TRACING": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        yield process


@pytest.fixture
def converse(sdk_process, server_url, client, ran):
    token = client.with_token("ann").key

    def converse(key=token, **options):
        request = {"base_url": f"{server_url}/v1", "key": key, **options}
        print(json.dumps(request), file=sdk_process.stdin, flush=True)
        reply = json.loads(sdk_process.stdout.readline())
        assert "error" not in reply, reply["error"]
        return reply

    return converse


@streamed_or_not
@either_flow
@pytest.mark.parametrize("memory", ["history", "conversation", "previous response"])
def test_each_wait_is_approved_and_each_call_runs_once(
    converse, vendor, ran, stream, callback, memory
):
    vendor.will(Think("hm"), Calls([("refund", {"order": 1}), ("refund", {"order": 2})], "Both. "))
    vendor.will(Calls([("refund", {"order": 3})]))
    vendor.will("Done.")
    result = converse(stream=stream, callback=callback, memory=memory, approve=True)
    assert result == {"asked": ["refund"] * 3, "answer": "Done.", "output_tokens": 3 * 7}
    assert sorted(ran) == [("refund", 1), ("refund", 2), ("refund", 3)]
    assert ChatInfo.objects.get().answer == "Both. Done."


@streamed_or_not
@either_flow
def test_a_rejection_reaches_the_model_with_its_reason(converse, vendor, ran, stream, callback):
    vendor.will(Calls([("refund", {"order": 1})]))
    result = converse(stream=stream, callback=callback, approve=False)
    assert result["answer"].endswith("The reason given: Too much.")
    assert not ran


@pytest.mark.parametrize("memory", ["history", "conversation", "previous response"])
def test_the_sdks_own_function_runs_in_the_same_turn_as_an_approved_call(converse, vendor, memory):
    vendor.will(Calls([("locate", {}), ("refund", {"order": 1})]))
    vendor.will(Calls([("locate", {})]))
    vendor.will("Done.")
    assert converse(stream=True, memory=memory, approve=True)["answer"] == "Done."
    assert list(filter(None, vendor.last.texts)) == ["Q", "Oslo", "refunded 1", "Oslo"]


def test_a_function_that_ran_before_the_approval_stays_in_the_context(converse, client, vendor):
    vendor.will(Calls([("locate", {})]))
    vendor.will(Calls([("refund", {"order": 1}), ("locate", {})]))
    vendor.will("Done.")
    assert converse(client.key, stream=False, approve=True)["answer"] == "Done."
    assert list(filter(None, vendor.last.texts)) == ["Q", "Oslo", "refunded 1", "Oslo"]
