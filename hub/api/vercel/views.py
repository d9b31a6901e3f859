"""The chat's id is the session. A user's message is a chat, so an edit or a regenerate re-answers it."""

import hashlib
from enum import Enum, auto
from typing import Annotated, Any, Literal

from django.http import HttpResponse
from django.http.response import HttpResponseBase
from pydantic import BaseModel, BeforeValidator, Field
from rest_framework.request import Request

from agents.access import access_agent
from chats.access import find_chat
from chats.models import Attachment, ChatInfo, State
from chats.runtime.turns import TurnHandle, start_turn, stop_turns
from chats.store import queries
from chats.store.attachments import size_of_data_url
from chats.store.outcome import latest_outcome, outcome_in, outcome_of_chat
from chats.turn import Delivery, ReAnswer, Supplied, TurnRequest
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


def _last_only(messages: Any) -> Any:
    return messages[-1:] if isinstance(messages, list) else messages


class UIRequest(BaseModel):
    id: Id = Field(examples=["s1"])
    messages: Annotated[list[UIMessage], BeforeValidator(_last_only)] = Field(
        min_length=1,
        description="Only the last is read: the hub has the history.",
        examples=[[{"id": "m1", "role": "user", "parts": [{"type": "text", "text": "Hello"}]}]],
    )
    trigger: str = Field("", description="`submit-message` or `regenerate-message`.")
    messageId: str | None = Field(
        None, description="Of the message that was edited or regenerated."
    )
    variables: Variables = {}


class _View(UserView):
    tag = "Vercel AI SDK"


def _stream(turn: TurnHandle) -> Stream:
    response = event_stream(parts.chunks(turn))
    response["x-vercel-ai-ui-message-stream"] = "v1"
    return response


class Sending(Enum):
    QUESTION = auto()  # a new one, or another try at one, after which nothing is dropped
    REPEAT = auto()  # a request that was sent before, as by a proxy or a tab that was left open
    REPLACEMENT = auto()  # a regenerate or an edit, after which the client shows no later chats


def _kind_of_sending(body: UIRequest, chat: ChatInfo, question: str, files: list[str]) -> Sending:
    """The SDK gives `messageId` whenever it drops later messages. Without it, the client knows of none."""
    is_regenerate = body.trigger == "regenerate-message"
    is_changed = question != chat.question
    if body.messageId and (is_regenerate or is_changed or _has_other_files(chat, files)):
        return Sending.REPLACEMENT
    # If a client gives no trigger at all, the text has to tell.
    if is_changed and not body.trigger and not chat.earlier.filter(question=question).exists():
        return Sending.REPLACEMENT
    if chat.state not in (State.RUNNING, State.COMPLETED):
        return Sending.QUESTION
    wants_another_answer = is_regenerate or bool(body.messageId)
    if wants_another_answer and not is_changed and queries.last_chat(chat.session_ref) == chat:
        return Sending.QUESTION
    return Sending.REPEAT


def _has_other_files(chat: ChatInfo, urls: list[str]) -> bool:
    """Told by their addresses and sizes, which needs no file to be read."""
    inputs = chat.inputs or {}
    stored = Attachment.objects.filter(pk__in=[file["id"] for file in inputs.get("files", ())])
    sizes = [size_of_data_url(url) for url in urls if url.startswith("data:")]
    addresses = [url for url in urls if not url.startswith("data:")]
    same_sizes = sorted(sizes) == sorted(stored.values_list("size", flat=True))
    return not same_sizes or addresses != inputs.get("images", [])


class Send(_View):
    is_on_turns_path = True
    carries_media = True

    @classmethod
    def body_limit(cls) -> tuple[int, str]:
        limit, name = super().body_limit()
        return limit, f"{name}; the hub has the history, so send only the last message"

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
        question = "\n".join(part.text for part in message.parts if part.text)
        question = question or ("[file]" if files else "")
        chat_id = self._chat_id(body.id, message.id)
        chat = find_chat(self.caller, chat_id)
        sending = _kind_of_sending(body, chat, question, files) if chat else Sending.QUESTION
        if chat and sending is Sending.REPEAT:
            access_agent(self.caller, agent)
            return _stream(TurnHandle(outcome_of_chat(chat)))
        turn = start_turn(
            TurnRequest(
                caller=self.caller,
                question=question,
                agent_id=agent,
                session_id=body.id,
                chat_id=chat_id,
                variables=body.variables,
                supplied=Supplied(images=files, remembers=True),
                re_answer=ReAnswer(
                    replaces_files=sending is Sending.REPLACEMENT
                    and body.trigger != "regenerate-message",
                    drops_later=sending is Sending.REPLACEMENT,  # The client has dropped them.
                ),
                delivery=Delivery(idempotency_key=self.idempotency_key),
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
    is_on_turns_path = True

    @documented("Resume the answer that is running", {EVENTS: ServerSentEvent, 204: None})
    def get(self, request: Request, agent: str, id: str) -> HttpResponseBase:
        chat = queries.last_chat(find_session(self.caller, id))
        outcome = chat and latest_outcome(chat)
        return (
            _stream(TurnHandle(outcome))
            if outcome and outcome.state == State.RUNNING
            else HttpResponse(status=204)
        )


class Stop(_View):
    is_on_turns_path = True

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
        chats = queries.main_thread(session, newest_first=False) if session else ()
        messages = (message for chat in chats for message in parts.messages(outcome_in(chat, chat)))
        return Stream(made_on_pool(encode_lazily(messages)), content_type="application/json")
