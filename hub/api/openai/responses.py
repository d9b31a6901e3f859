"""Responses. A response is a run, and a conversation is a session."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from django.http import HttpResponse
from django.http.response import HttpResponseBase
from pydantic import BaseModel, BeforeValidator, Field
from rest_framework.request import Request

from agents.prompts.prompt import images_in
from chats.access import find_chat
from chats.actions.assign_user import names_nobody
from chats.actions.delete import delete_chats, deleting_session
from chats.actions.fork import fork
from chats.models import ChatInfo, State
from chats.pipeline import idempotency
from chats.runtime.turns import STOP_WAIT_SECONDS, TurnHandle, start_turn, stop_turns
from chats.store.outcome import Outcome, outcome_of_chat, outcome_of_run
from chats.store.queries import last_chat
from chats.store.versions import busy_with
from chats.turn import Delivery, Supplied, TurnRequest
from hub.api.bodies import OptionalId
from hub.api.openai import base, items
from hub.api.openai.base import Json
from hub.api.openai.messages import SplitMessages, messages_of_items
from hub.api.openai.response_events import ResponseStream, response_json
from hub.api.schema import EVENTS, IDEMPOTENCY_KEY, ServerSentEvent, documented
from hub.api.views import event_stream, json_response
from hub.base.database import Batched
from hub.base.errors import invalid, not_found
from hub.base.http import Later, made_in_batches
from hub.tenants.access import Caller
from sessions.access import access_session
from sessions.models import SessionInfo

_EITHER = {200: dict, EVENTS: ServerSentEvent}
# What a response says again of its request.
_REPEATED = {"instructions", "metadata", "user", "tools", "tool_choice", "parallel_tool_calls"}
_REPEATED |= {"temperature", "top_p", "max_output_tokens", "previous_response_id"}


class ReasoningSetting(base.Strict):
    asks_nothing = {"summary": ("auto",)}
    effort: base.Effort | None = None


class TextSetting(base.Strict):
    format: Json | None = None


class ResponseRequest(base.ModelRequest):
    asks_nothing = {
        "include": ([],),
        "truncation": ("auto",),
        "service_tier": ("auto",),
        "top_logprobs": (0,),
    }

    input: str | list[Json] = Field(examples=["Hello"])
    instructions: str = ""
    conversation: Annotated[
        OptionalId, BeforeValidator(lambda v: v.get("id") if isinstance(v, dict) else v)
    ] = ""
    previous_response_id: str = ""
    background: bool = False
    max_output_tokens: Annotated[int, Field(ge=1, le=10_000_000)] | None = None
    reasoning: ReasoningSetting = ReasoningSetting()
    text: TextSetting = TextSetting()


class Responses(base.View):
    is_on_turns_path = True
    carries_media = True

    @documented("Create a response", _EITHER, body=ResponseRequest, headers=(IDEMPOTENCY_KEY,))
    def post(self, request: Request) -> HttpResponseBase:
        body = self.body(ResponseRequest)
        if body.conversation and body.previous_response_id:
            raise invalid("previous_response_id", "cannot go with conversation")
        if body.background and not body.store:
            raise invalid("background", "needs store, or its answer could never be read")
        given = SplitMessages.split(messages_of_items(body.input, "input"))
        session_id = body.conversation or _session_of(self.caller, body.previous_response_id)
        self.act_for(body, session_id)
        given.instructions = "\n\n".join(filter(None, [body.instructions, given.instructions]))
        asked, respond = self._turn_request(body, given), partial(_respond, body, self.caller)
        if earlier := idempotency.earlier_turn(asked):  # before a fork is made for nothing
            return respond(TurnHandle(earlier))
        if not body.previous_response_id:
            session = access_session(self.caller, body.conversation) if body.conversation else None
            return respond(_start(asked, given, session, ""))
        previous = access_response(self.caller, body.previous_response_id)
        chat = previous.chat
        if previous.state == State.RUNNING:
            raise busy_with(chat.chat_id)
        if previous.is_current and last_chat(chat.session_ref, chat.node_id) == chat:
            return respond(_start(asked, given, chat.session_ref, chat.node_id))
        starting = _start_in_fork(asked, given, previous)
        return made_in_batches(starting, respond, finish=True, uses_body=True)

    def _turn_request(self, body: ResponseRequest, given: SplitMessages) -> TurnRequest:
        """All but its question and its place."""
        if images_in(given.before):
            raise base.unsupported("input", "may hold images only in its last user's message")
        return TurnRequest(
            caller=self.caller,
            question="",
            agent_id=body.model,
            variables=body.variables,
            supplied=Supplied(
                before=given.before,
                remembers=body.store,
                options=body.options(
                    max_tokens=body.max_output_tokens,
                    reasoning=base.reasoning_of(body.reasoning.effort),
                    response_format=base.response_format_of(body.text.format, "text.format"),
                ),
            ),
            delivery=Delivery(
                streams=body.stream,
                store=body.store,
                background=body.background,
                protocol_data=body.model_dump(include=_REPEATED, exclude_defaults=True) or None,
                idempotency_key=self.idempotency_key,
                body=self.request.data,
            ),
        )


def _start(
    asked: TurnRequest, given: SplitMessages, session: SessionInfo | None, node_id: str
) -> TurnHandle:
    waiting = last_chat(session, node_id) if given.has_results and asked.delivery.store else None
    place: Json = {"session_id": session.session_id if session else "", "node_id": node_id}
    return start_turn(given.put_into(replace(asked, **place), "input", last_chat=waiting))


def _start_in_fork(
    asked: TurnRequest, given: SplitMessages, previous: Outcome
) -> Batched[TurnHandle]:
    """Nobody is told of the fork if the turn is refused or keeps no text, so then it is deleted."""
    chat = previous.chat
    session = yield from fork(asked.caller, chat.session_ref, up_to=chat, ending_with=previous)
    discarding = deleting_session(session, stops_turns=False)
    try:
        turn = _start(asked, given, session, chat.node_id)
    except Exception:
        yield from discarding
        raise
    if not asked.delivery.store:
        yield from discarding
    return turn


def _respond(body: ResponseRequest, caller: Caller, turn: TurnHandle) -> HttpResponseBase:
    if body.stream:
        return base.with_ids(event_stream(ResponseStream(turn, caller).frames()), turn)
    if body.background:
        return base.with_ids(json_response(response_json(turn.known, caller)), turn)

    async def when_ended() -> HttpResponse:
        outcome = await turn.outcome()
        if outcome.error:
            return base.failed_response(outcome)
        return json_response(response_json(outcome, caller))

    return base.with_ids(Later(when_ended), turn)


def access_response(caller: Caller, response_id: str) -> Outcome:
    """By a run's id, or by a chat's for its current answer."""
    bare = response_id.removeprefix("resp_")
    outcome = outcome_of_run(bare) if bare.isalnum() and bare.isascii() else None
    chat = find_chat(caller, outcome.chat.chat_id if outcome else bare)
    if chat is None or (outcome and outcome.chat != chat):
        raise not_found("response")
    return outcome or outcome_of_chat(chat)


def _session_of(caller: Caller, response_id: str) -> str:
    """The id of the session that holds this response, whichever of the tenant's users has it."""
    if not (response_id and names_nobody(caller)):
        return ""
    bare = response_id.removeprefix("resp_")
    chats = ChatInfo.objects.filter(tenant=caller.tenant_id, alive=1).values_list("session_id")
    found = chats.filter(runs=bare).first() or chats.filter(chat_id=bare).first()
    return found[0] if found else ""


class _OfResponse(base.View):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.act_in(_session_of(self.caller, kwargs["id"]))


class Retrieval(BaseModel):
    stream: bool = False
    starting_after: int = -1


class OneResponse(_OfResponse):
    @documented("Get a response, or its stream", _EITHER, query=Retrieval)
    def get(self, request: Request, id: str) -> HttpResponseBase:
        outcome, query = access_response(self.caller, id), self.query(Retrieval)
        if query.stream:
            return event_stream(
                ResponseStream(TurnHandle(outcome), self.caller, query.starting_after).frames()
            )
        return json_response(response_json(outcome, self.caller))

    @documented("Delete a response, with its chat", dict)
    def delete(self, request: Request, id: str) -> HttpResponse:
        delete_chats([access_response(self.caller, id).chat])
        return json_response({"id": id, "object": "response", "deleted": True})


class Cancel(_OfResponse):
    is_on_turns_path = True

    @documented("Stop a response", dict)
    def post(self, request: Request, id: str) -> Later:
        outcome = access_response(self.caller, id)
        if outcome.state == State.RUNNING:
            stop_turns(ChatInfo.objects.filter(pk=outcome.chat.pk))

        async def when_ended() -> HttpResponse:
            ended = await TurnHandle(outcome).outcome(STOP_WAIT_SECONDS)
            return json_response(response_json(ended, self.caller))

        return Later(when_ended)


class InputItems(_OfResponse):
    @documented("List what a response was asked", dict, query=items.ItemPaging)
    def get(self, request: Request, id: str) -> HttpResponse:
        outcome, query = access_response(self.caller, id), self.query(items.ItemPaging)
        waiting = {call.id for call in outcome.pending_calls}
        tools = [
            item for item in items.callers_tool_items(outcome) if item["call_id"] not in waiting
        ]
        found = items.input_items(outcome) + tools
        return json_response(query.page(found if query.order == "asc" else reversed(found)))
