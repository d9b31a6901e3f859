"""What changes between the reading of a turn's context and its commit."""

import pytest

from chats.actions.write_round import record_round
from chats.models import ChatInfo
from chats.steps import Step
from sessions.editing import edit_session
from sessions.models import SessionInfo

meanwhile = []


class Meddle(Step):
    def before(self, turn):
        if meanwhile:
            meanwhile.pop()(turn)


@pytest.fixture(autouse=True)
def _first_round(client, settings):
    settings.HUB_PIPELINE_STEPS = [f"{__name__}.Meddle"]
    client.chat("first", session="s")


def write_round(turn, node=""):
    caller = turn.request.caller
    record_round(caller=caller, session_id="s", node_id=node, request="new", response="A")


def edit_as_an_import_does(turn):
    ChatInfo.objects.update(question="new")
    SessionInfo.objects.update(revision=1, node_revisions=[])


@pytest.mark.parametrize("change", [write_round, edit_as_an_import_does])
def test_the_context_is_built_again(client, vendor, change):
    meanwhile.append(change)
    assert client.chat("second", session="s")["state"] == "completed"
    assert "new" in vendor.last.texts


def test_another_node_and_a_new_name_are_no_hindrance(client, vendor):
    def change(turn):
        write_round(turn, node="other")
        edit_session(SessionInfo.objects.get(), name="Mine")

    meanwhile.append(change)
    assert client.chat("second", session="s")["state"] == "completed"
    assert "new" not in vendor.last.texts
    assert SessionInfo.objects.get().session_name == "Mine"
