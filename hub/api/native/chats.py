from typing import Self

from django.http import HttpResponse
from django.http.response import HttpResponseBase
from drf_spectacular.utils import OpenApiParameter
from pydantic import BaseModel, Field, StrictBool, model_validator
from rest_framework.request import Request

from chats.access import access_chat
from chats.actions.delete import delete_chats
from chats.models import ChatInfo
from chats.reports.receipts import Receipt, receipt_of
from chats.runtime.turns import STOP_WAIT_SECONDS, TurnHandle, start_turn, stop_turns
from chats.schemas import Answer, Chat, Feedback, answer_json, chat_json, outcome_json
from chats.store import storage_quota, versions
from chats.store.outcome import latest_outcome, outcome_of_run
from chats.turn import Delivery, ReAnswer, TurnRequest
from hub.api.bodies import Id, OptionalId, Variables
from hub.api.native.events import events, parse_event_id
from hub.api.native.paging import Page
from hub.api.schema import EVENTS, IDEMPOTENCY_KEY, ServerSentEvent, documented
from hub.api.views import ApiView, UserView, event_stream, json_response
from hub.base.errors import invalid, not_found
from hub.base.http import Later, Stream

_DELIVERED = {200: Chat, EVENTS: ServerSentEvent, 202: Chat}
_LAST_EVENT_ID = OpenApiParameter("Last-Event-ID", location="header")


class _View(UserView):
    tag = "Chats"


class DeliveryChoice(BaseModel):
    stream: StrictBool = Field(False, description="Answer with server-sent events.")
    background: StrictBool = Field(False, description="Answer 202 at once.")
    recover: StrictBool = Field(
        False, description="Go on after a break in the text. Events can then include `reset`."
    )

    @model_validator(mode="after")
    def _not_both(self) -> Self:
        if self.stream and self.background:
            raise ValueError("send stream or background, not both")
        return self

    def delivery(self, idempotency_key: str) -> Delivery:
        return Delivery(
            streams=self.stream,
            background=self.background,
            recover=self.recover,
            idempotency_key=idempotency_key,
        )

    def respond(self, turn: TurnHandle) -> HttpResponseBase:
        if self.stream:
            return event_stream(events(turn))
        if self.background:
            return json_response(outcome_json(turn.known), status=202)
        return _when_ended(turn)


def _when_ended(turn: TurnHandle, within: float | None = None) -> Later:
    async def respond() -> HttpResponse:
        return json_response(outcome_json(await turn.outcome(within)))

    return Later(respond)


class NewChat(DeliveryChoice):
    content: str = Field(description="The question.", examples=["What do foxes eat?"])
    agent: OptionalId = Field("", description="By default the session's, else the tenant's first.")
    session: OptionalId = Field("", description="Generated if left out; created if it is new.")
    node: OptionalId = Field("", description="An independent thread in the session.")
    attachments: list[Id] = Field([], description="Ids from `/files`.")
    url: str | None = Field(None, description="A public web page to answer from.")
    variables: Variables | None = None


class Chats(_View):
    is_on_turns_path = True

    @documented("Ask an agent", _DELIVERED, body=NewChat, headers=(IDEMPOTENCY_KEY,))
    def post(self, request: Request) -> HttpResponseBase:
        body = self.body(NewChat)
        turn_request = TurnRequest(
            caller=self.caller,
            question=body.content,
            agent_id=body.agent,
            session_id=body.session,
            node_id=body.node,
            attachments=body.attachments,
            url=body.url or "",
            variables=body.variables or {},
            delivery=body.delivery(self.idempotency_key),
        )
        return body.respond(start_turn(turn_request))


class OneChat(_View):
    @documented("Get a chat", Chat)
    def get(self, request: Request, id: str) -> HttpResponse:
        return json_response(chat_json(access_chat(self.caller, id)))

    @documented("Delete a chat", {204: None})
    def delete(self, request: Request, id: str) -> HttpResponse:
        delete_chats([access_chat(self.caller, id)])
        return HttpResponse(status=204)


class Events(_View):
    is_on_turns_path = True

    @documented(
        "Listen to a chat, from the start or from where you left",
        {EVENTS: ServerSentEvent},
        headers=(_LAST_EVENT_ID,),
    )
    def get(self, request: Request, id: str) -> Stream:
        chat = access_chat(self.caller, id)
        if not (last_id := request.META.get("HTTP_LAST_EVENT_ID")):
            return event_stream(events(TurnHandle(latest_outcome(chat))))
        # Use the run that the listener was following, even if the chat has been re-answered since.
        run_id, position = parse_event_id(last_id)
        outcome = outcome_of_run(run_id) if run_id else latest_outcome(chat)
        if outcome is None or (outcome.chat.pk, outcome.run.pk) != (chat.pk, run_id):
            raise invalid("Last-Event-ID", "is not the id of one of this chat's events")
        return event_stream(events(TurnHandle(outcome), position))


class StopChat(_View):
    is_on_turns_path = True

    @documented("Stop generating, and keep the text so far", Chat)
    def post(self, request: Request, id: str) -> Later:
        chat = access_chat(self.caller, id)
        stop_turns(ChatInfo.objects.filter(pk=chat.pk))
        return _when_ended(TurnHandle(latest_outcome(chat)), STOP_WAIT_SECONDS)


class NewAnswer(DeliveryChoice):
    content: str | None = Field(None, description="An edited question. By default the same one.")
    agent: OptionalId = Field("", description="By default, the one that answered.")
    variables: Variables | None = None


class Regenerate(_View):
    is_on_turns_path = True

    @documented(
        "Answer again, or with an edited question",
        _DELIVERED,
        body=NewAnswer,
        headers=(IDEMPOTENCY_KEY,),
    )
    def post(self, request: Request, id: str) -> HttpResponseBase:
        chat = access_chat(self.caller, id)
        body = self.body(NewAnswer)
        turn_request = TurnRequest(
            caller=self.caller,
            question=(chat.question or "") if body.content is None else body.content,
            agent_id=body.agent,
            session_id=chat.session_id,
            chat_id=chat.chat_id,
            re_answer=ReAnswer(is_regenerate=True, same_question=body.content is None),
            variables=body.variables or {},
            delivery=body.delivery(self.idempotency_key),
        )
        return body.respond(start_turn(turn_request))


class AnswerPage(Page[Answer]):
    pass


class Versions(_View):
    @documented("Every answer of a chat, oldest first", AnswerPage)
    def get(self, request: Request, id: str) -> HttpResponse:
        found = versions.versions_of(access_chat(self.caller, id))
        return json_response({"results": [answer_json(each) for each in found], "next": None})


class Restore(_View):
    @documented("Make an earlier answer current", Chat)
    def post(self, request: Request, id: str, version: int) -> HttpResponse:
        return json_response(chat_json(versions.restore(access_chat(self.caller, id), version)))


class Rating(_View):
    @documented("Rate the current answer", Chat, body=Feedback)
    def put(self, request: Request, id: str) -> HttpResponse:
        chat = access_chat(self.caller, id)
        body = self.body(Feedback)
        storage_quota.pay_for(self.caller, chat, body.comment)
        versions.rate(chat, rating=body.rating or "", comment=body.comment)
        return json_response(chat_json(chat))


class WhichAnswer(BaseModel):
    version: int | None = Field(None, description="By default the current one; 0 for the last run.")


class ChatReceipt(ApiView):
    tag = "Chats"

    @documented("How an answer was made", Receipt, query=WhichAnswer)
    def get(self, request: Request, id: str) -> HttpResponse:
        chat = access_chat(self.caller, id)
        wanted = self.query(WhichAnswer).version
        if wanted == 0:
            return json_response(receipt_of(latest_outcome(chat)))
        for outcome in versions.versions_of(chat):
            if outcome.version == (wanted or chat.version):
                return json_response(receipt_of(outcome))
        raise not_found("version")
