"""The fake vendor's summary is all that it was given, so deleted text would show in it."""

import json
from itertools import pairwise, takewhile

import pytest

from agents.models import CatalogueModel
from chats.models import Summary
from chats.store import summaries
from hub.base.models import PendingJob
from tests.support.client import CHATS


@pytest.fixture(autouse=True)
def _remembering(client, queued, make_agent):
    make_agent(long_memory=True)


def test_most_of_each_prompt_repeats_the_start_of_the_one_before(client, vendor, queued):
    prompts = []
    for number in range(100):
        vendor.will(f"Answer {number}. " * 20)
        chat = client.chat(f"Question {number}?", session="s")
        prompts.append(json.dumps(vendor.last.body["messages"]))
        vendor.will(f"Summary {number}. " * 100, times=PendingJob.objects.count())
        queued.run()

    same = (
        takewhile(lambda pair: pair[0] == pair[1], zip(*two, strict=False))
        for two in pairwise(prompts)
    )
    repeated = sum(len(list(start)) for start in same) / sum(map(len, prompts[1:]))
    print(f"{repeated:.1%}")
    assert repeated >= 0.8
    assert vendor.calls[-1].body["messages"][0]["role"] == "user"
    assert (
        "Summary 89" in prompts[-1],
        "Question 79?" in prompts[-1],
        "Question 80?" in prompts[-1],
    ) == (True, False, True)
    assert (
        client.get(f"{CHATS}/{chat['id']}/receipt").json()["rounds_dropped"][0]["reason"]
        == "summarised"
    )


@pytest.fixture
def folded(history, queued):
    secret = history.write("hunter2")
    for number in range(31):
        history.write(f"Q{number}")
    history.client.chat(session="s")
    queued.run()
    assert "hunter2" in Summary.objects.get().text
    return f"{CHATS}/{secret}"


@pytest.mark.parametrize("change", ["delete", "re-answer"])
def test_changed_text_never_reaches_a_vendor_again(history, vendor, queued, folded, change):
    client = history.client
    vendor.reset()
    if change == "delete":
        client.delete(folded)
    else:
        assert (
            client.post(f"{folded}/regenerate", json={"content": "new"}).json()["answer"]
            == "re: new"
        )
    client.chat(session="s")
    queued.run()
    client.chat(session="s")

    assert "<summary>" in vendor.last.texts[0]
    assert "hunter2" not in str([call.texts for call in vendor.calls])


def test_a_fold_that_a_delete_overtakes_is_thrown_away(history, queued, folded, monkeypatch):
    def overtaken(*_, text, **__):
        history.client.delete(folded)
        return text

    monkeypatch.setattr(summaries, "call_in_background", overtaken)
    session = Summary.objects.get().session_id
    Summary.objects.all().delete()
    summaries.summarise_rounds.work(session, "", None)
    assert "hunter2" not in Summary.objects.get().text


def test_a_small_window_is_folded_before_the_block_is_full(client, vendor, queued):
    CatalogueModel.objects.create(vendor="chatgpt", name="test-model", context_window=1000)
    for number in range(6):
        client.chat(f"Q{number} " + "word " * 80, session="s")
    queued.run()
    assert Summary.objects.exists()
