"""The limits on the size of a stranger's requests, and on how many run at once."""

import base64
import threading
from contextlib import ExitStack

import psutil
import pytest

from agents import extraction
from chats.models import Attachment
from tests.support.client import Client, refusal
from tests.support.processes import wait_for


def send_files(caller, count, data=b"x"):
    url = f"data:text/plain;base64,{base64.b64encode(data).decode()}"
    message = {"id": "m", "role": "user", "parts": [{"type": "file", "url": url}] * count}
    return caller.stream("POST", "/vercel/test/chat", json={"id": "s", "messages": [message]})


def complete(caller, messages, **fields):
    return caller.post(
        "/v1/chat/completions", json={"model": "test", "messages": messages, **fields}
    )


def test_too_many_files_in_a_message(client):
    with send_files(client, 21) as response:
        response.read()
    assert refusal(response) == (400, "too_many_files")


def test_stop_ends_the_reading_of_files(ann, monkeypatch, tmp_path):
    (endless := tmp_path / "endless.py").write_text("import time; time.sleep(60)")
    monkeypatch.setattr(extraction, "_PROGRAM", endless)

    def readers():
        children = psutil.Process().children()
        return [c for c in children if c.status() != "zombie" and str(endless) in c.cmdline()]

    with send_files(ann, 20):
        wait_for(readers)
        ann.post("/vercel/test/chat/s/stop")
    wait_for(lambda: not readers(), 5)
    assert not Attachment.objects.exists()


def test_too_many_messages(client, ann):
    messages = [{"role": role, "content": "x"} for role in ("assistant", "user")] * 1001
    assert refusal(complete(ann, messages)) == (413, "too_many_messages")
    assert complete(client, messages).status_code == 200


def test_too_many_json_values_but_not_commas_in_text(ann):
    refused = complete(ann, [{"role": "user", "content": "Q", "more": [[]] * 50_000}])
    assert refusal(refused) == (413, "body_too_large")
    assert "HUB_TOKEN_MAX_JSON_VALUES" in refused.text
    assert ann.chat('"[,{' * 40_000)["state"] == "completed"


def test_a_strangers_prompt_is_limited_whatever_the_models_window(ann, vendor, settings):
    settings.HUB_TOKEN_MAX_PROMPT_TOKENS = 1000
    for letter in "abc":
        vendor.will("A")
        ann.chat(letter * 1500, session="s")
    assert [text[0] for text in vendor.last.texts] == ["b", "A", "c"]
    assert "HUB_TOKEN_MAX_PROMPT_TOKENS" in ann.try_chat("x" * 5000).text


def test_a_strangers_output_cap_is_lowered(client, ann, vendor):
    for caller, sent in [(ann, 32_768), (client, 10_000_000)]:
        complete(caller, [{"role": "user", "content": "Q"}], max_tokens=10_000_000)
        assert vendor.last.body["max_completion_tokens"] == sent


@pytest.fixture
def held(vendor):
    """The vendor keeps every turn waiting until the test is over."""
    vendor.will(gate := threading.Event(), "A", times=20)
    yield
    gate.set()


def test_turns_at_once(client, ann, held):
    for _ in range(10):
        ann.begin()
    assert "HUB_TOKEN_TURNS_AT_ONCE" in ann.try_chat(background=True).text
    client.with_token("bob").begin()


def test_a_large_turn_takes_the_place_of_several(ann, held, settings):
    settings.HUB_TOKEN_TURNS_AT_ONCE = 2
    ann.begin()
    image = {"type": "input_image", "image_url": "data:image/png;base64," + "A" * 2**21}
    body = {"model": "test", "input": [{"role": "user", "content": [image]}], "background": True}
    assert refusal(ann.post("/v1/responses", json=body)) == (429, "limit_reached")
    ann.begin()


def test_requests_at_once(client, ann, held, settings):
    settings.HUB_TOKEN_REQUESTS_AT_ONCE = 3
    chat = ann.begin()
    with ExitStack() as streams:
        for _ in range(3):
            streams.enter_context(ann.listen(chat))
        refused = ann.get("/v1/models", headers={"Origin": "https://app.example"})
        assert (refused.status_code, refused.json()["error"]["type"]) == (429, "rate_limit_error")
        assert refused.headers["Access-Control-Allow-Origin"] == "https://app.example"
        assert client.with_token("bob").get("/v1/models").status_code == 200
    wait_for(lambda: ann.get("/v1/models").status_code == 200)


def test_callers_with_no_key_have_limits_by_address(server_url, client, settings):
    settings.HUB_ALLOW_ANONYMOUS, settings.HUB_TOKEN_TURNS_PER_MINUTE = True, 1
    here, there = Client(server_url), Client(server_url)
    there.headers["X-Forwarded-For"] = "127.0.0.2"
    here.ask()
    assert refusal(here.try_ask()) == (429, "limit_reached")
    there.ask()


def test_the_definitions_of_tools_count_towards_the_prompt(ann, settings):
    settings.HUB_TOKEN_MAX_PROMPT_TOKENS = 1000
    tool = {"type": "function", "function": {"name": "t", "description": "x" * 5000}}
    refused = complete(ann, [{"role": "user", "content": "Q"}], tools=[tool])
    assert "HUB_TOKEN_MAX_PROMPT_TOKENS" in refused.text


@pytest.mark.parametrize("url", ["file:///a.png", "https://example.invalid/" + "x" * 9000])
def test_an_images_address_is_a_web_address_of_a_usual_length(ann, url):
    image = {"type": "image_url", "image_url": {"url": url}}
    assert complete(ann, [{"role": "user", "content": [image]}]).json()["error"]["param"] == "files"
