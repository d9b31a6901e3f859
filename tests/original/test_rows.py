import json
from datetime import UTC, datetime

from chats.models import ChatHisInfo
from sessions.models import SessionInfo


def test_agent_list_is_a_bare_array_that_hides_the_prompt(client, make_agent):
    make_agent(system_prompt="secret", team="secret")
    response = client.post("/ai-model-hub/agent/list", json={})

    agents = response.json()
    assert [agent["id"] for agent in agents] == ["1", "2", "3", "4", "5", "echo", "test"]
    assert json.loads(agents[0]["configs"]) == {"vendor": "chatgpt", "model": "gpt-3.5-turbo"}
    assert "secret" not in response.text
    assert client.get("/ai-model-hub/agent/2").json() == agents[1]


def test_session_row_is_camel_case_in_beijing_time_without_nulls(client):
    client.ask(session="a/b 会话")
    moment = datetime(2026, 12, 31, 20, 0, 5, tzinfo=UTC)
    SessionInfo.objects.update(created=moment, updated=moment, session_name=None)

    assert client.get("/ai-model-hub/session/a/b 会话").json() == {
        "id": SessionInfo.objects.get().pk,
        "userId": 1,
        "status": 0,
        "created": "2027-01-01 04:00:05",
        "updated": "2027-01-01 04:00:05",
        "sessionId": "a/b 会话",
        "agentId": "test",
    }


def test_an_answer_is_a_json_string_of_messages(client):
    client.ask("old", id="c", session="s")
    client.ask("new", id="c")
    his_id = ChatHisInfo.objects.get().chat_his_id

    chat = client.get("/ai-model-hub/chat/c").json()
    earlier = client.get(f"/ai-model-hub/chathis/{his_id}").json()
    assert json.loads(chat["answer"]) == [
        {"role": "assistant", "type": "markdown", "content": "re: new"}
    ]
    assert (chat["chatId"], chat["sessionId"], chat["model"]) == ("c", "s", "test-model")
    assert (earlier["chatHisId"], earlier["question"]) == (his_id, "old")
