"""The chat's id is the session. A user's message is a chat, so sending one again re-answers it."""

import hashlib
from typing import Literal

from django.http import HttpResponse
from django.http.response import HttpResponseBase
from pydantic import BaseModel, Field
from rest_framework.request import Request

from chats import listing
from chats.access import find_chat
from chats.live import Listening, start_turn, stop_turns
from chats.models import State
from chats.outcome import latest_outcome, outcome_in
from chats.turn import TurnRequest
from hub.api.bodies import Id, Variables
from hub.api.schema import EVENTS, IDEMPOTENCY_KEY, ServerSentEvent, documented
from hub.api.vercel import parts
from hub.api.views import UserView, event_stream
from hub.base.errors import invalid
from hub.base.http import Stream, made_on_pool
from hub.base.jsonstream import encode_lazily
from sessions.access import access_session, find_session


class UIPart(BaseModel):
    type: str
    text: str = ""
    url: str = ""
    filename: str | None = None


class UIMessage(BaseModel):
    id: str
    role: Literal["system", "user", "assistant"]
    parts: list[UIPart]


class UIRequest(BaseModel):
    id: Id = Field(examples=["s1"])
    messages: list[UIMessage] = Field(
        min_length=1,
        description="Only the last is read: the hub has the history.",
        examples=[[{"id": "m1", "role": "user", "parts": [{"type": "text", "text": "Hello"}]}]],
    )
    variables: Variables = {}


class _View(UserView):
    tag = "Vercel AI SDK"


def _stream(turn: Listening) -> Stream:
    response = event_stream(parts.chunks(turn))
    response["x-vercel-ai-ui-message-stream"] = "v1"
    return response


class Send(_View):
    carries_media = True

    @documented(
        "Send, edit or regenerate",
        {EVENTS: ServerSentEvent},
        body=UIRequest,
        headers=(IDEMPOTENCY_KEY,),
    )
    def post(self, request: Request, agent: str) -> Stream:
        body = self.body(UIRequest)
        message = body.messages[-1]
        if message.role != "user":
            raise invalid("messages", "must end with a user's message")
        if odd := {part.type for part in message.parts} - {"text", "file"}:
            raise invalid("messages", f"a part of type {min(odd)} is not supported")
        files = [part.url for part in message.parts if part.type == "file"]
        turn = start_turn(
            TurnRequest(
                caller=self.caller,
                question="\n".join(part.text for part in message.parts if part.text)
                or "[file]" * bool(files),
                agent_id=agent,
                session_id=body.id,
                chat_id=self._chat_id(body.id, message.id),
                images=files,
                remembers=True,
                drops_later=True,  # as the client has
                variables=body.variables,
                idempotency_key=self.idempotency_key,
            )
        )
        return _stream(turn)

    def _chat_id(self, session_id: str, message_id: str) -> str:
        """A message that came from the hub has its chat's id. A client's is unique only in its chat."""
        if (chat := find_chat(self.caller, message_id)) and chat.session_id == session_id:
            return message_id
        return hashlib.sha256(
            f"{self.caller.user_id}\n{session_id}\n{message_id}".encode()
        ).hexdigest()[:32]


class Resume(_View):
    @documented("Resume the answer that is running", {EVENTS: ServerSentEvent, 204: None})
    def get(self, request: Request, agent: str, id: str) -> HttpResponseBase:
        chat = listing.last_chat(find_session(self.caller, id))
        outcome = chat and latest_outcome(chat)
        return (
            _stream(Listening(outcome))
            if outcome and outcome.state == State.RUNNING
            else HttpResponse(status=204)
        )


class Stop(_View):
    @documented("Stop the answer that is running", {204: None})
    def post(self, request: Request, agent: str, id: str) -> HttpResponse:
        stop_turns(access_session(self.caller, id).chats.filter(node_id=""))
        return HttpResponse(status=204)


class Messages(_View):
    @documented(
        "A chat's messages, for the first render",
        {200: {"type": "array", "items": {"type": "object"}}},
    )
    def get(self, request: Request, agent: str, id: str) -> Stream:
        session = find_session(self.caller, id)
        chats = listing.main_thread(session, newest_first=False) if session else ()
        messages = (message for chat in chats for message in parts.messages(outcome_in(chat, chat)))
        return Stream(made_on_pool(encode_lazily(messages)), content_type="application/json")
