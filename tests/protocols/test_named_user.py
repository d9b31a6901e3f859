"""With a key and no X-User, OpenAI's `user` says whose turn it is."""

import openai
import pytest

from chats.models import ChatInfo

QUESTION = [{"role": "user", "content": "Q"}]


def test_the_user_can_be_erased_and_is_billed(sdk, client):
    sdk.chat.completions.create(model="test", messages=QUESTION, user="u7")
    sdk.responses.create(model="test", input="Q", user="u7")
    [row] = client.get("/api/v1/usage?group_by=user").json()["results"]
    assert (row["user"], row["calls"]) == ("u7", 2)
    assert client.delete("/api/v1/users/u7").json()["chats"] == 2


def test_the_calls_that_have_no_user_field_still_reach_the_response(sdk, vendor):
    first = sdk.responses.create(model="test", input="Q1", user="u7")
    assert sdk.responses.retrieve(first.id).output_text == "re: Q1"
    for _ in range(2):  # The second makes a fork.
        last = sdk.responses.create(model="test", input="Q2", previous_response_id=first.id)
        assert vendor.last.texts == ["Q1", "re: Q1", "Q2"]
    assert {chat.user.name for chat in ChatInfo.objects.all()} == {"u7"}
    sdk.responses.delete(last.id)


def test_a_conversation_becomes_the_users_who_asks_in_it(sdk, client, vendor):
    conversation = sdk.conversations.create(items=QUESTION)
    sdk.responses.create(model="test", input="Q2", conversation=conversation.id, user="u7")
    assert vendor.last.texts == ["Q\n\nQ2"]
    assert len(sdk.conversations.items.list(conversation.id).data) == 3
    client.delete("/api/v1/users/u7")
    assert not ChatInfo.objects.exists()


def test_one_user_cannot_go_on_with_anothers_response(sdk):
    first = sdk.responses.create(model="test", input="Q", user="u7")
    with pytest.raises(openai.NotFoundError):
        sdk.responses.create(model="test", input="Q", previous_response_id=first.id, user="u8")


def test_a_user_who_was_named_by_x_user_is_reached_only_so(sdk):
    made = sdk.responses.create(model="test", input="Q", extra_headers={"X-User": "ann"})
    with pytest.raises(openai.NotFoundError):
        sdk.responses.retrieve(made.id)


def test_x_user_and_a_token_win_over_it(client):
    for caller in (client.as_user("ann"), client.with_token("ann")):
        caller.post("/v1/responses", json={"model": "test", "input": "Q", "user": "u7"})
    assert [chat.user.name for chat in ChatInfo.objects.all()] == ["ann", "ann"]


def test_a_name_that_could_not_be_erased_is_refused(sdk):
    with pytest.raises(openai.BadRequestError, match="user: must not begin"):
        sdk.responses.create(model="test", input="Q", user=" u7")


def test_a_question_to_no_agent_leaves_the_conversation_whose_it_was(sdk, client):
    conversation = sdk.conversations.create()
    with pytest.raises(openai.NotFoundError):
        sdk.responses.create(model="missing", input="Q", conversation=conversation.id, user="u7")
    assert client.get(f"/api/v1/sessions/{conversation.id}").status_code == 200
