import json

import pytest

from chats.models import ChatHisInfo, ChatInfo
from sessions.models import SessionInfo
from tests.support.client import ASK, Answer, events_of, refusal
from tests.support.fake_vendor import Think


@pytest.mark.parametrize("path", [ASK, f"{ASK}/flow", "/ai-model-hub/ai/sse/chat"])
def test_frames(client, vendor, path):
    vendor.will(Think("hidden"), "Hello")
    body = {"agent": "test", "content": "Hi", "session": "s", "id": "c", "unknown": 1}
    response = client.post(path, json=body, headers={"Accept": "text/event-stream"})

    assert response.headers["Content-Type"].startswith("text/event-stream")
    text, end = events_of(response)
    assert text.data == {
        "code": "message",
        "message": "success",
        "id": "c",
        "session": "s",
        "vendor": "chatgpt",
        "vendor_id": "resp-1",
        "vendor_model": "test-model",
        "messages": [{"role": "assistant", "type": "markdown", "content": "Hello"}],
    }
    assert end.data == {"code": "complete", "message": "stop", "id": "c", "session": "s"}
    assert (text.name, end.name) == (("message", "complete") if "sse" in path else (None, None))


@pytest.mark.parametrize("blank", [None, "", "  "])
def test_blank_ids_are_generated(client, blank):
    first, second = client.ask(session=blank, id=blank), client.ask(session=blank, id=blank)
    assert len({first.id, first.session, second.id, second.session}) == 4


def test_an_id_that_exists_is_a_re_answer(client):
    first = client.ask("Q1")
    again = client.ask("Q1, edited", id=first.id)

    assert (again.id, again.session) == (first.id, first.session)
    chat, earlier = ChatInfo.objects.get(), ChatHisInfo.objects.get()
    assert (chat.question, chat.answer) == ("Q1, edited", "re: Q1, edited")
    assert (earlier.chat_id, earlier.question, earlier.answer) == (first.id, "Q1", "re: Q1")


def test_with_no_agent_the_sessions_is_used_else_the_tenants_first(client, vendor):
    client.ask(agent="test", session="s")
    client.ask(agent=None, session="s")
    assert vendor.last.body["model"] == "test-model"
    client.ask(agent=None)
    assert SessionInfo.objects.latest("id").agent_id == "1"


def test_an_agent_may_be_sent_as_a_number(client, vendor):
    client.ask(agent=3)
    assert vendor.last.vendor == "aliyun"


def test_echo_counts_its_rounds_and_needs_no_vendor(client, vendor):
    first = client.ask("One two", agent="echo")
    second = client.ask("Three", agent="echo", session=first.session)
    assert first.text.startswith("One two\n")
    assert "0 earlier rounds" in first.text
    assert "1 earlier round." in second.text
    assert vendor.calls == []


def nested(depth):
    return '{"content": "Q", "agent": "test", "x": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"


@pytest.mark.parametrize(
    ("body", "status", "code", "named"),
    [
        ('{"content": ', 400, "malformed_json", "JSON"),
        ('{"content": "\\ud800"}', 400, "malformed_json", "JSON"),
        ('{"content": "你好"}'.encode("gbk"), 400, "malformed_json", "UTF-8"),
        ("[]", 400, "invalid_request", "object"),
        ("", 400, "invalid_request", "content"),
        ({"content": 5}, 400, "invalid_request", "content"),
        ({"content": " \n\u3000"}, 400, "blank_question", "blank"),
        ({"content": "Q", "agent": "nobody"}, 404, "agent_not_found", "agent"),
        ({"content": "Q", "session": "s" * 128}, 400, "invalid_request", "127"),
        ({"content": "Q", "session": "s "}, 400, "invalid_request", "white space"),
        ({"content": "Q", "id": "a\nb"}, 400, "invalid_request", "id: "),
        ({"content": "Q", "id": ["a"]}, 400, "invalid_request", "id: "),
        ({"content": "x" * 200_001}, 413, "question_too_long", "200000"),
        ({"content": "x" * 2**21}, 413, "body_too_large", "HUB_MAX_BODY_BYTES"),
        ({"content": "x" * 40_000, "agent": "5"}, 400, "context_overflow", "8192"),
        (nested(65), 400, "json_too_deep", "64"),
        (nested(100_000), 400, "json_too_deep", "64"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_input_is_named_and_stores_nothing(client, vendor, body, status, code, named):
    content = json.dumps(body) if isinstance(body, dict) else body
    response = client.post(ASK, content=content, headers={"Content-Type": "application/json"})

    assert refusal(response) == (status, code)
    assert named in response.json()["error"]["message"]
    assert not SessionInfo.objects.exists()
    assert vendor.calls == []


@pytest.mark.parametrize(
    "content",
    [nested(64), b'\xef\xbb\xbf{"content": "Q"}', iter([b'{"content"', b': "Q"}'])],
    ids=["deepest", "byte order mark", "chunked"],
)
def test_unusual_bodies_that_are_fine(client, content):
    response = client.post(ASK, content=content, headers={"Content-Type": "application/json"})
    assert Answer(response).text == "re: Q"


def test_a_chunked_body_is_held_to_the_limit(client):
    chunks = (b" " * 2**16 for _ in range(40))
    response = client.post(ASK, content=chunks, headers={"Content-Type": "application/json"})
    assert refusal(response) == (413, "body_too_large")


def test_a_form_is_told_to_be_json(client):
    assert refusal(client.post(ASK, data={"content": "Q"})) == (415, "unsupported_media_type")


def test_a_chat_id_cannot_move_to_another_session(client):
    client.ask(id="c", session="one")
    assert refusal(client.try_ask(id="c", session="two")) == (409, "chat_id_taken")
    assert SessionInfo.objects.count() == 1
