from django.http import HttpResponse
from pydantic import BaseModel, Field
from rest_framework.request import Request

from agents.access import access_agent, agents_of
from chats.access import access_chat, access_earlier_answer
from chats.runtime.turns import start_turn
from chats.turn import Delivery, TurnRequest
from hub.api.bodies import OptionalId, Variables
from hub.api.original import rows
from hub.api.original.frames import frames
from hub.api.schema import EVENTS, IDEMPOTENCY_KEY, ServerSentEvent, documented
from hub.api.views import UserView, event_stream, json_response
from hub.base.http import Stream
from sessions.access import access_session


class _View(UserView):
    tag = "The original's protocol"
    open_to_anyone = True


class AskBody(BaseModel):
    content: str = Field(examples=["What do foxes eat?"])
    variables: Variables | None = None
    agent: OptionalId = ""
    session: OptionalId = ""
    id: OptionalId = ""


class Ask(_View):
    is_on_turns_path = True
    names_events = False

    @documented(
        "Ask, or re-answer", {EVENTS: ServerSentEvent}, body=AskBody, headers=(IDEMPOTENCY_KEY,)
    )
    def post(self, request: Request) -> Stream:
        return self.ask(self.body(AskBody))

    def ask(self, body: AskBody, url: str = "") -> Stream:
        turn = start_turn(
            TurnRequest(
                caller=self.caller,
                question=body.content,
                agent_id=body.agent,
                session_id=body.session,
                chat_id=body.id,
                url=url,
                variables=body.variables or {},
                delivery=Delivery(idempotency_key=self.idempotency_key),
            )
        )
        return event_stream(frames(turn, names_events=self.names_events))


class PageBody(AskBody):
    content: str = "What does this page say?"
    url: str = Field(min_length=1)


class AskAboutPage(Ask):
    @documented(
        "Ask about a web page", {EVENTS: ServerSentEvent}, body=PageBody, headers=(IDEMPOTENCY_KEY,)
    )
    def post(self, request: Request) -> Stream:
        body = self.body(PageBody)
        return self.ask(body, body.url)


class AgentDetail(_View):
    @documented("Get an agent", rows.AgentRow)
    def get(self, request: Request, id: str) -> HttpResponse:
        return json_response(rows.AgentRow(access_agent(self.caller, id)).data)


class AgentList(_View):
    @documented("List the agents", rows.AgentRow(many=True))
    def post(self, request: Request) -> HttpResponse:
        _ = request.data  # The body is not used, but a malformed one is still refused.
        return json_response(rows.AgentRow(agents_of(self.caller), many=True).data)


class SessionDetail(_View):
    @documented("Get a session", rows.SessionRow)
    def get(self, request: Request, id: str) -> HttpResponse:
        return json_response(rows.SessionRow(access_session(self.caller, id)).data)


class ChatDetail(_View):
    @documented("Get a chat", rows.ChatRow)
    def get(self, request: Request, id: str) -> HttpResponse:
        return json_response(rows.ChatRow(access_chat(self.caller, id)).data)


class EarlierAnswerDetail(_View):
    @documented("Get an earlier answer", rows.EarlierAnswerRow)
    def get(self, request: Request, id: str) -> HttpResponse:
        return json_response(rows.EarlierAnswerRow(access_earlier_answer(self.caller, id)).data)
