from typing import Self

from django.http import HttpResponse
from django.http.response import HttpResponseBase
from pydantic import BaseModel, Field, StrictBool, model_validator
from rest_framework.request import Request

from chats import deletion, versions
from chats.access import access_chat
from chats.live import Listening, start_turn, stop_turns
from chats.models import ChatInfo
from chats.outcome import latest_outcome, outcome_of_run
from chats.shapes import answer_json, chat_json, outcome_json
from chats.turn import TurnRequest
from hub.api.bodies import OptionalId
from hub.api.native.events import events, parse_event_id
from hub.api.views import ApiView, event_stream, json_response
from hub.base.errors import invalid
from hub.base.http import Later, Stream

STOP_WAIT_SECONDS = 5


class Delivery(BaseModel):
    stream: StrictBool = Field(False, description="Answer with server-sent events.")
    background: StrictBool = Field(False, description="Answer 202 at once.")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.stream and self.background:
            raise ValueError("send stream or background, not both")
        return self

    def respond(self, turn: Listening) -> HttpResponseBase:
        if self.stream:
            return event_stream(events(turn))
        if self.background:
            return json_response(outcome_json(turn.known), status=202)
        return _when_ended(turn)


def _when_ended(turn: Listening, within: float | None = None) -> Later:
    async def respond() -> HttpResponse:
        return json_response(outcome_json(await turn.outcome(within)))

    return Later(respond)


class NewChat(Delivery):
    content: str = Field(description="The question.", examples=["What do foxes eat?"])
    agent: OptionalId = Field("", description="By default the session's, else the tenant's first.")
    session: OptionalId = Field("", description="Generated if left out; created if it is new.")
    node: OptionalId = Field("", description="An independent thread in the session.")


class Chats(ApiView):
    def post(self, request: Request) -> HttpResponseBase:
        body = self.body(NewChat)
        asked = TurnRequest(
            caller=self.caller,
            question=body.content,
            agent_id=body.agent,
            session_id=body.session,
            node_id=body.node,
            background=body.background,
            idempotency_key=self.idempotency_key,
        )
        return body.respond(start_turn(asked))


class OneChat(ApiView):
    def get(self, request: Request, id: str) -> HttpResponse:
        return json_response(chat_json(access_chat(self.caller, id)))

    def delete(self, request: Request, id: str) -> HttpResponse:
        deletion.delete_chats([access_chat(self.caller, id)])
        return HttpResponse(status=204)


class Events(ApiView):
    def get(self, request: Request, id: str) -> Stream:
        chat = access_chat(self.caller, id)
        if not (last_id := request.META.get("HTTP_LAST_EVENT_ID")):
            return event_stream(events(Listening(latest_outcome(chat))))
        # The run that the listener was following, even if the chat has been re-answered since.
        run_id, position = parse_event_id(last_id)
        outcome = outcome_of_run(run_id) if run_id else latest_outcome(chat)
        if outcome is None or (outcome.chat.pk, outcome.run.pk) != (chat.pk, run_id):
            raise invalid("Last-Event-ID", "is not the id of one of this chat's events")
        return event_stream(events(Listening(outcome), position))


class Stop(ApiView):
    def post(self, request: Request, id: str) -> Later:
        chat = access_chat(self.caller, id)
        stop_turns(ChatInfo.objects.filter(pk=chat.pk))
        return _when_ended(Listening(latest_outcome(chat)), STOP_WAIT_SECONDS)


class ReAnswer(Delivery):
    content: str | None = Field(None, description="An edited question. By default the same one.")
    agent: OptionalId = Field("", description="Another agent, for this answer only.")


class Regenerate(ApiView):
    def post(self, request: Request, id: str) -> HttpResponseBase:
        chat, body = access_chat(self.caller, id), self.body(ReAnswer)
        asked = TurnRequest(
            caller=self.caller,
            question=(chat.question or "") if body.content is None else body.content,
            agent_id=body.agent,
            session_id=chat.session_id,
            chat_id=chat.chat_id,
            must_exist=True,
            background=body.background,
            idempotency_key=self.idempotency_key,
        )
        return body.respond(start_turn(asked))


class Versions(ApiView):
    def get(self, request: Request, id: str) -> HttpResponse:
        found = versions.versions_of(access_chat(self.caller, id))
        return json_response({"results": [answer_json(each) for each in found], "next": None})


class Restore(ApiView):
    def post(self, request: Request, id: str, version: int) -> HttpResponse:
        return json_response(chat_json(versions.restore(access_chat(self.caller, id), version)))
