import pytest

from chats.models import ChatInfo
from chats.steps import Step
from hub.base.errors import Refusal
from tests.support.client import refusal

seen = []


class House(Step):
    def before(self, turn):
        if "forbidden" in turn.prompt.question:
            raise Refusal(403, "off_topic", "Not here.")
        turn.prompt.system += turn.config.model_extra["motto"]
        turn.prompt.question = turn.prompt.question.replace("4111", "[card]")

    def after(self, turn, outcome):
        seen.append((outcome.state, ChatInfo.objects.get().answer))
        raise RuntimeError("a fault in the step")


@pytest.fixture(autouse=True)
def _house(client, settings, make_agent):
    seen.clear()
    make_agent(motto="Be kind.")
    settings.HUB_PIPELINE_STEPS = [f"{__name__}.House"]


def test_a_step_changes_what_is_sent_but_not_the_stored_question(client, vendor):
    client.ask("pay 4111")
    assert vendor.last.texts == ["Be kind.", "pay [card]"]
    assert ChatInfo.objects.get().question == "pay 4111"


def test_a_step_can_refuse(client):
    assert refusal(client.try_ask("forbidden")) == (403, "off_topic")
    assert not ChatInfo.objects.exists()


def test_a_step_after_sees_the_stored_answer_and_cannot_lose_it(client):
    assert client.ask("Q").end["code"] == "complete"
    assert seen == [("completed", "re: Q")]
