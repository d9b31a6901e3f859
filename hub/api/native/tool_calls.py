from datetime import datetime
from typing import Literal

from django.http import HttpResponse
from pydantic import BaseModel, Field, StrictBool
from rest_framework.request import Request

from chats.actions.decide_call import MAX_REASON_CHARS, decide_call
from chats.schemas import ToolUse, tool_use_json
from chats.store.tool_calls import StoredCall, access_call, calls_of, stored_calls
from hub.api.native.paging import Page, Paging
from hub.api.schema import documented
from hub.api.views import ApiView, UserView, json_response


class ToolCall(ToolUse):
    chat: str
    session: str
    agent: str
    user: str
    created: datetime


class ToolCallPage(Page[ToolCall]):
    pass


def _call_json(stored: StoredCall) -> ToolCall:
    return ToolCall(
        **dict(tool_use_json(stored.record)),
        chat=stored.chat.chat_id,
        session=stored.chat.session_id,
        agent=stored.run.agent_id,
        user=stored.chat.user.name,
        created=stored.created,
    )


class WhichCalls(Paging):
    state: Literal[
        "waiting", "queued", "running", "completed", "failed", "denied", "cancelled", "unknown"
    ] = "waiting"


class ToolCallList(ApiView):
    tag = "Tool calls"

    @documented(
        "List the tenant's tool calls that are in one state, oldest first",
        ToolCallPage,
        query=WhichCalls,
    )
    def get(self, request: Request) -> HttpResponse:
        query = self.query(WhichCalls)
        calls = calls_of(self.caller).filter(state=query.state, pk__gt=query.place or 0)
        rows = list(calls.defer("data").order_by("id")[: query.count])
        return query.respond(request, rows, lambda page: list(map(_call_json, stored_calls(page))))


class OneToolCall(UserView):
    tag = "Tool calls"

    @documented("Get a tool call", ToolCall)
    def get(self, request: Request, key: str) -> HttpResponse:
        return json_response(_call_json(access_call(self.caller, key)))


class NewDecision(BaseModel):
    approve: StrictBool = Field(examples=[True])
    reason: str | None = Field(
        None, max_length=MAX_REASON_CHARS, description="The model is told that of a denial."
    )


class ToolCallDecision(UserView):
    tag = "Tool calls"
    is_on_turns_path = True

    @documented("Approve or deny a tool call", ToolCall, body=NewDecision)
    def post(self, request: Request, key: str) -> HttpResponse:
        """The first decision stands. Then listen to the chat again, to follow its answer."""
        body = self.body(NewDecision)
        decided = decide_call(self.caller, key, approve=body.approve, reason=body.reason or "")
        return json_response(_call_json(decided))
