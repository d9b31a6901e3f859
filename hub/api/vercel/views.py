"""The routes that `useChat` needs. The id of its chat is the hub's session."""

from django.http import HttpResponse
from django.http.response import HttpResponseBase
from rest_framework.request import Request

from chats.models import State
from chats.runtime.turns import TurnHandle, stop_turns
from hub.api.schema import EVENTS, IDEMPOTENCY_KEY, ServerSentEvent, documented
from hub.api.vercel.approvals import decide_and_follow
from hub.api.vercel.bodies import UIMessage, UIRequest
from hub.api.vercel.files import FILES_PATH
from hub.api.vercel.messages import active_outcome, messages_of
from hub.api.vercel.questions import ask
from hub.api.vercel.stream import frames
from hub.api.views import UserView, event_stream
from hub.base.http import Stream, stream_from_pool
from hub.base.jsonstream import encode_lazily
from sessions.access import access_session, find_session


class _View(UserView):
    tag = "Vercel AI SDK"


def _stream(turn: TurnHandle, posted: UIMessage | None = None) -> Stream:
    response = event_stream(frames(turn, posted))
    response["x-vercel-ai-ui-message-stream"] = "v1"
    return response


class Send(_View):
    is_on_turns_path = True
    carries_media = True

    @classmethod
    def body_limit(cls) -> tuple[int, str]:
        limit, name = super().body_limit()
        return limit, f"{name}; the hub has the history, so send only the last message"

    @documented(
        "Send, edit, regenerate or approve",
        {EVENTS: ServerSentEvent},
        body=UIRequest,
        headers=(IDEMPOTENCY_KEY,),
    )
    def post(self, request: Request, agent: str) -> Stream:
        body = self.body(UIRequest)
        if body.message.role == "assistant":
            return _stream(decide_and_follow(self.caller, agent, body), body.message)
        return _stream(ask(self.caller, agent, body, self.idempotency_key))


class Resume(_View):
    is_on_turns_path = True

    @documented("Resume the answer that is running", {EVENTS: ServerSentEvent, 204: None})
    def get(self, request: Request, agent: str, id: str) -> HttpResponseBase:
        """An answer that waits for approval has nothing to stream, and is among the messages."""
        session = find_session(self.caller, id)
        outcome = active_outcome(session) if session else None
        if outcome and outcome.state == State.RUNNING:
            return _stream(TurnHandle(outcome))
        return HttpResponse(status=204)


class Stop(_View):
    is_on_turns_path = True

    @documented("Stop the answer that is running or waiting", {204: None})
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
        files_url = request.build_absolute_uri(request.META["SCRIPT_NAME"] + FILES_PATH)
        messages = messages_of(session, files_url) if session else iter(())
        return Stream(stream_from_pool(encode_lazily(messages)), content_type="application/json")
