from django.conf import settings
from django.http import HttpResponse
from pydantic import BaseModel
from rest_framework.request import Request

from agents.access import access_agent, agents_of
from chats.access import access_chat, access_earlier_answer
from chats.live import start_turn
from chats.turn import TurnRequest
from hub.api.auth import KeyAuthentication
from hub.api.bodies import OptionalId
from hub.api.original import rows
from hub.api.original.frames import frames
from hub.api.views import ApiView, event_stream, json_response
from hub.base.http import Stream
from hub.tenants.access import Caller, anonymous_caller
from sessions.access import access_session


class _KeyOrAnonymous(KeyAuthentication):
    def identify(self, authorization: str, name: str) -> Caller:
        if settings.HUB_ALLOW_ANONYMOUS and not authorization:
            return anonymous_caller()
        return super().identify(authorization, name)


class _View(ApiView):
    authentication_classes = [_KeyOrAnonymous]


class AskBody(BaseModel):
    content: str
    agent: OptionalId = ""
    session: OptionalId = ""
    id: OptionalId = ""


class Ask(_View):
    names_events = False

    def post(self, request: Request) -> Stream:
        body = self.body(AskBody)
        turn = start_turn(
            TurnRequest(
                caller=self.caller,
                question=body.content,
                agent_id=body.agent,
                session_id=body.session,
                chat_id=body.id,
                idempotency_key=self.idempotency_key,
            )
        )
        return event_stream(frames(turn, names_events=self.names_events))


class Agent(_View):
    def get(self, request: Request, id: str) -> HttpResponse:
        return json_response(rows.AgentRow(access_agent(self.caller, id)).data)


class AgentList(_View):
    def post(self, request: Request) -> HttpResponse:
        return json_response(rows.AgentRow(agents_of(self.caller), many=True).data)


class Session(_View):
    def get(self, request: Request, id: str) -> HttpResponse:
        return json_response(rows.SessionRow(access_session(self.caller, id)).data)


class Chat(_View):
    def get(self, request: Request, id: str) -> HttpResponse:
        return json_response(rows.ChatRow(access_chat(self.caller, id)).data)


class EarlierAnswer(_View):
    def get(self, request: Request, id: str) -> HttpResponse:
        return json_response(rows.EarlierAnswerRow(access_earlier_answer(self.caller, id)).data)
