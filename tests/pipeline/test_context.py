from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from agents.models import CatalogueModel
from agents.prompts.prompt import Prompt, Round, estimate_tokens
from tests.support.fake_vendor import CLOSE, Refuse
from tests.support.vendor_rules import error
from vendors.types import Model


def talk(client, *questions):
    return [client.ask(question, session="s") for question in questions]


def test_system_prompt_then_ten_rounds_oldest_first(client, vendor, make_agent):
    make_agent(system_prompt="Be brief.")
    talk(client, *(f"Q{n}" for n in range(13)))

    rounds = [text for n in range(2, 12) for text in (f"Q{n}", f"re: Q{n}")]
    assert vendor.last.texts == ["Be brief.", *rounds, "Q12"]
    roles = [message["role"] for message in vendor.last.body["messages"]]
    assert roles == ["system", *["user", "assistant"] * 10, "user"]


def test_an_agent_sets_how_many_rounds(client, vendor, make_agent):
    make_agent(history_rounds=1)
    talk(client, "Q1", "Q2", "Q3")
    assert vendor.last.texts == ["Q2", "re: Q2", "Q3"]
    make_agent(history_rounds=0)
    talk(client, "Q4")
    assert vendor.last.texts == ["Q4"]


def test_a_re_answer_sees_only_the_rounds_before_it(client, vendor):
    first, second, _ = talk(client, "Q1", "Q2", "Q3")
    client.ask("Q1b", id=first.id)
    assert vendor.last.texts == ["Q1b"]
    client.ask("Q2", id=second.id)
    assert vendor.last.texts == ["Q1b", "re: Q1b", "Q2"]


def test_failed_rounds_do_not_count(client, vendor, settings):
    vendor.will("half", CLOSE)
    vendor.will(30)
    settings.HUB_VENDOR_SILENCE_TIMEOUT = 0.3
    assert [answer.error for answer in talk(client, "Q1", "Q2")] == ["bad_stream", "timeout"]
    talk(client, "Q3")
    assert vendor.last.texts == ["Q3"]


def test_ollama_is_told_its_window_and_history_is_cut_to_it(client, vendor, make_agent):
    CatalogueModel.objects.create(vendor="ollama", name="test-small", context_window=4096)
    make_agent(vendor="ollama", model="test-small")
    questions = [f"{n} " + "word " * 400 for n in range(7)]  # 1,000 tokens a round
    talk(client, *questions)

    assert {call.body["options"]["num_ctx"] for call in vendor.calls} == {4096}
    assert vendor.last.texts[::2] == questions[-3:]


def test_when_the_vendor_counts_more_tokens_old_rounds_are_dropped(client, vendor):
    talk(client, "Q1", "Q2", "Q3", "Q4")
    vendor.will(Refuse(400, error("too long", code="context_length_exceeded")))
    assert talk(client, "Q5")[0].text == "re: Q5"
    assert vendor.last.texts[::2] == ["Q3", "Q4", "Q5"]


texts = st.text(max_size=200)


@given(
    st.lists(st.tuples(texts, texts).map(lambda pair: Round(*pair)), max_size=12),
    texts,
    st.integers(700, 2000),
)
def test_what_is_sent_is_the_newest_whole_rounds_and_fits(rounds, system, window):
    prompt = Prompt("question", system, rounds)
    kept = prompt.rounds_that_fit(Model("m", window=window), None)
    messages = prompt.messages(Model("m"), kept)

    assert kept == rounds[len(rounds) - len(kept) :]
    assert (messages[-1].role, messages[-1].text[-8:]) == ("user", "question")
    assert all(a.role != b.role for a, b in pairwise(messages))
    assert all(message.text.strip() for message in messages)
    assert sum(estimate_tokens(message.text) for message in messages) < window
    assert len(prompt.rounds_that_fit(Model("m", window=window * 2), None)) >= len(kept)
    assert prompt.rounds_that_fit(Model("m", window=100_000), None) == rounds
