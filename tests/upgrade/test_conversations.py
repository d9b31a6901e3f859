"""Conversations that a release began go on, and the vendor is sent what came before."""

import json

import pytest

from tests.support.client import History
from tests.upgrade.scenario import COMPLETIONS_TOOLS, IMAGE_URL, RESPONSES_TOOLS, user_says

pytestmark = pytest.mark.standalone


def go_on(hub, client, question, **fields):
    """Ask with the session's own agent, and return the call that the vendor got."""
    chat = client.chat(question, **{"agent": "", **fields})
    assert chat["state"] == "completed", chat
    return hub.call_ending_with(question)


def tool_pairs(call):
    """Each tool call's name and arguments, with its result."""
    messages = call.body["messages"]
    results = {m["tool_call_id"]: m["content"] for m in messages if m["role"] == "tool"}
    return [
        (each["function"]["name"], json.loads(each["function"]["arguments"]), results[each["id"]])
        for message in messages
        for each in message.get("tool_calls", [])
    ]


def test_only_completed_and_stopped_chats_are_context(hub, ann):
    assert go_on(hub, ann, "After every state", session="states").texts == [
        "Hello 世界 😀",
        '你好 🌍 it\'s "quoted" \\ \n%s',
        "This one is stopped",
        "Half an ans",
        "After every state",
    ]


def test_a_fork_goes_on_from_the_answer_that_was_current(hub, ann):
    call = go_on(hub, ann, "In the fork", session=hub.facts["fork"])
    assert call.texts == ["Second wording", "Second answer", "In the fork"]


def test_a_restored_version_is_context_and_a_set_aside_one_is_not(hub, ann):
    ann.post(f"{hub.facts['chat_with_versions']}/versions/1/restore").raise_for_status()
    call = go_on(hub, ann, "After restoring", session="versions")
    assert call.texts == ["First wording", "First answer", "Later", "re: Later", "After restoring"]


def test_a_re_answer_keeps_the_earlier_answers(ann):
    assert ann.ask("第三个问题", id="original-chat").error is None
    versions = ann.get("/api/v1/chats/original-chat/versions").json()["results"]
    assert [each["answer"] for each in versions] == [
        "re: 旧的问题",
        "re: 新的问题",
        "re: 第三个问题",
    ]


def test_the_agents_tool_calls_are_sent_with_their_results(hub, ann):
    call = go_on(hub, ann, "And order 9?", session="tools")
    assert tool_pairs(call) == [
        ("order_status", {"order": 7}, "Order 7 of ann has shipped."),
        ("order_status", {"order": 8}, "Order 8 of ann has shipped."),
    ]
    assert call.texts[:2] == ["Where are my orders?", "Looking. "]
    assert call.texts[-2:] == ["Both have shipped.", "And order 9?"]
    assert [tool["function"]["name"] for tool in call.body["tools"]] == ["order_status"]


def test_a_follow_up_still_sees_the_text_and_the_image(hub, ann):
    sent = str(go_on(hub, ann, "What is the rent?", session="files").texts)
    assert "The rent is 900 euros." in sent
    assert "租期两年 🏠" in sent
    assert IMAGE_URL in sent


def test_a_file_that_was_only_uploaded_can_be_attached(hub, ann):
    attachments = [hub.facts["files"]["unused"]]
    call = go_on(hub, ann, "Read it now", agent="test", attachments=attachments)
    assert "Not asked about yet." in str(call.texts)


def test_the_summary_stands_for_the_rounds_that_it_folded(hub):
    call = go_on(hub, hub.client(user="bob"), "How far did I count?", session="long")
    sent = str(call.texts)
    assert "Bob counted to twenty." in sent
    assert "Round 20" not in sent
    assert "Round 21" in sent
    assert call.texts[-4:-1] == ["Noted 21", "Round 22", "Noted 22"]


def test_an_agent_keeps_its_variables_and_skills(hub, ann):
    call = go_on(hub, ann, "Where are we?", session="team/desk", variables={"city": "Bergen"})
    assert "You serve Bergen." in call.texts[0]
    assert "Say 请." in call.texts[0]


def test_an_agent_still_quotes_its_knowledge(hub, ann):
    call = go_on(hub, ann, "May my hound come?", session="knowledge")
    assert "Bring your dog on Fridays." in call.texts[-1]


def test_a_node_of_the_history_service_goes_on_without_its_deleted_round(hub):
    client = hub.client(user="张伟")
    call = go_on(hub, client, "In the node", agent="test", session="rounds", node="side")
    assert call.texts == ["这是什么？", "一个点", "Once", "Only once", "In the node"]


def test_a_round_id_still_names_its_round(hub):
    history = History(hub.client(), "张伟")
    assert history.write("Once", "Only once", "rounds", "side", roundId="r1") == hub.facts["round"]


def test_a_response_can_be_the_previous_one(hub, ann):
    body = {"model": "test", "input": "The next one", "previous_response_id": hub.facts["response"]}
    ann.post("/v1/responses", json=body).raise_for_status()
    texts = hub.call_ending_with("The next one").texts
    assert texts == ["An item", "Its answer", "A response", "re: A response", "The next one"]


def test_a_vercel_message_id_still_names_its_chat(hub, ann):
    message = {"id": "m2", "role": "user", "parts": [{"type": "text", "text": "Edited"}]}
    body = {"id": "vercel", "messages": [message], "trigger": "submit-message", "messageId": "m2"}
    hub.client().with_token("ann").post("/vercel/echo/chat", json=body).raise_for_status()
    chats = ann.get("/api/v1/sessions/vercel/chats").json()["results"]
    assert [chat["question"] for chat in chats] == ["Edited", "From a browser"]


def test_a_waiting_call_takes_its_result_through_chat_completions(hub, ann):
    asked = hub.facts["waiting_message"]
    result = {"role": "tool", "tool_call_id": asked["tool_calls"][0]["id"], "content": "Minus five"}
    messages = [user_says("Is it cold?"), asked, result]
    body = {"model": "test", "messages": messages, "tools": COMPLETIONS_TOOLS}
    ann.post("/v1/chat/completions", json=body, headers={"X-Session-Id": "waiting"})

    call = hub.call_ending_with("Minus five")
    assert call.texts == ["Is it cold?", "I will look.", "Minus five"]
    assert tool_pairs(call) == [("weather", {"city": "北京"}, "Minus five")]
    [chat] = ann.get("/api/v1/sessions/waiting/chats").json()["results"]
    assert chat["answer"].endswith("re: Minus five")


def test_a_waiting_call_takes_its_result_through_responses(hub, ann):
    waiting = hub.facts["waiting_response"]
    result = {"type": "function_call_output", "call_id": waiting["call_id"], "output": "Pouring"}
    body = {"model": "test", "input": [result], "tools": RESPONSES_TOOLS}
    response = ann.post("/v1/responses", json={**body, "previous_response_id": waiting["id"]})

    assert response.json()["status"] == "completed"
    call = hub.call_ending_with("Pouring")
    assert call.texts[0] == "Is it wet?"
    assert tool_pairs(call) == [("weather", {"city": "Oslo"}, "Pouring")]


@pytest.mark.parametrize("key", ["native", "completions", "responses"])
def test_an_idempotency_key_gives_the_same_turn(hub, ann, key):
    first = hub.facts["idempotent"][key]
    again = ann.post(first["path"], json=first["body"], headers={"Idempotency-Key": key})
    assert again.status_code == 200, again.text
    assert again.json()["id"] == first["id"]
    assert "re: Only once" in again.text
