import pytest

from chats.actions.delete import delete_chats
from chats.jobs import titles
from chats.models import ChatInfo
from hub.usage.models import UsageEntry
from sessions.editing import edit_session
from sessions.models import SessionInfo
from tests.support.fake_vendor import Refuse


def name():
    return SessionInfo.objects.get().session_name


def test_the_first_question_names_the_session(client, queued):
    client.ask("  How do\nfoxes " + "jump " * 50, session="s")
    client.ask("Another", session="s")
    assert name().startswith("How do foxes jump")
    assert name().endswith("…")
    assert len(name()) == 60
    assert queued == []


class TestByAModel:
    @pytest.fixture(autouse=True)
    def _asked(self, client, queued, make_agent):
        make_agent(auto_title=True)
        client.ask("Q", session="s")

    def test_once_however_often_it_is_run(self, vendor, queued):
        vendor.will('"Fox facts"\nHope this helps')
        queued *= 2
        queued.run()
        assert (name(), len(vendor.calls)) == ("Fox facts", 2)
        assert UsageEntry.objects.filter(purpose="title").count() == 1

    def test_never_over_a_name_given_meanwhile(self, queued, monkeypatch):
        session = SessionInfo.objects.get()
        monkeypatch.setattr(
            titles, "call_in_background", lambda *_, **__: edit_session(session, name="Mine") or "X"
        )
        queued.run()
        assert name() == "Mine"

    def test_never_from_a_chat_deleted_meanwhile(self, queued, monkeypatch):
        monkeypatch.setattr(
            titles,
            "call_in_background",
            lambda *_, **__: delete_chats(ChatInfo.objects.all()) and "X",
        )
        queued.run()
        assert name() is None

    def test_a_lost_task_is_picked_up(self, vendor, queued):
        queued.clear()
        vendor.will("Found")
        queued.run_overdue()
        assert name() == "Found"

    def test_it_gives_up_after_three_tries(self, vendor, queued):
        vendor.will(Refuse(402, "no credit"), times=9)
        for _ in range(5):
            queued.run_overdue()
        assert (name(), len(vendor.calls)) == ("Q", 4)


def test_ollama_is_not_made_to_reload_for_a_title(client, vendor, queued, make_agent):
    make_agent(vendor="ollama", model="llama3:8b", auto_title=True)
    client.ask()
    queued.run()
    turn, title = ((call.body["options"]["num_ctx"], call.body["shift"]) for call in vendor.calls)
    assert turn == title
