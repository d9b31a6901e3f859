from typing import Annotated, Any

from django.conf import settings
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from pydantic import AfterValidator, BaseModel, Field
from rest_framework.request import Request

from chats.access import find_chat, rounds_of
from chats.actions.delete import delete_chats, delete_session_in_batches
from chats.actions.write_round import record_round
from chats.store import rounds
from chats.store.content import checked_content, flat_messages
from hub.api.bodies import Id, OptionalId, PageSize, within_a_page
from hub.api.history import schemas
from hub.api.schema import documented
from hub.api.views import ApiView, json_response
from hub.base.errors import Refusal, invalid
from hub.base.http import Stream, respond_after_batches, stream_from_pool
from hub.base.jsonstream import Lazy, encode_lazily
from sessions.access import find_session


class _View(ApiView):
    tag = "History service"
    error_schema = schemas.HistoryError
    schemes = (["bearer"], [])

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if not self.caller.user_name:
            raise invalid("X-User", "this header is required")

    def error_body(self, refusal: Refusal) -> Any:
        return {"code": refusal.status, "message": refusal.message, "error": refusal.as_dict()}


def _ok(**data: Any) -> HttpResponse:
    return json_response({"code": 0, "message": "OK", "data": data})


class InSession(BaseModel):
    sessionId: Id = Field(examples=["s1"])


class InNode(InSession):
    nodeId: OptionalId = ""


_Content = Annotated[
    Any,
    AfterValidator(checked_content),
    Field(description="A string, a message {role, content} or a list of them.", examples=["Hello"]),
]


class CallbackBody(InNode):
    requestContent: _Content
    responseContent: _Content
    remark: Annotated[str, Field(max_length=500)] | None = None
    roundId: OptionalId = ""


class SessionCallback(_View):
    is_on_turns_path = True
    carries_media = True

    @documented("Write a round", schemas.Written, body=CallbackBody)
    def post(self, request: Request) -> HttpResponse:
        body = self.body(CallbackBody)
        if not any(m["content"].strip() for m in flat_messages(body.requestContent, "user")):
            raise invalid("requestContent", "is blank")
        chat_id = record_round(
            caller=self.caller,
            session_id=body.sessionId,
            node_id=body.nodeId,
            request=body.requestContent,
            response=body.responseContent,
            remark=body.remark,
            round_id=body.roundId or None,
        )
        return _ok(id=chat_id)


class HistoryMessages(_View):
    is_on_turns_path = True

    @documented("The last rounds, as flat text", schemas.Messages, query=InNode)
    def get(self, request: Request) -> HttpResponse:
        query = self.query(InNode)
        session = find_session(self.caller, query.sessionId)
        if session is None:
            return _ok(messages=[])
        last = rounds.last_rounds(session, query.nodeId, settings.HUB_HISTORY_MAX_ROUNDS)
        return _ok(messages=[message for stored in last for message in stored.flat_messages()])


class SessionHistory(_View):
    @documented("All messages, as they were written", schemas.Messages, query=InNode)
    def get(self, request: Request) -> HttpResponseBase:
        query = self.query(InNode)
        session = find_session(self.caller, query.sessionId)
        if session is None:
            return _ok(messages=[])

        # A session can be too large to hold in memory.
        messages = rounds.messages_as_written(session, query.nodeId)
        body = encode_lazily(Lazy(code=0, message="OK", data=Lazy(messages=messages)))
        return Stream(stream_from_pool(body), content_type="application/json")


class PageNumbers(BaseModel):
    page: Annotated[int, Field(ge=1, le=10**9)] = 1
    size: PageSize = 10


class HistoryList(_View):
    @documented("The user's rounds, newest first", schemas.Rounds, query=PageNumbers)
    def get(self, request: Request) -> HttpResponse:
        query = self.query(PageNumbers)
        own_rounds = rounds_of(self.caller).order_by("-id")
        start = (query.page - 1) * query.size
        # The ids are read first, because they come from the index alone, however many rows the page
        # skips.
        ids = list(own_rounds.values_list("pk", flat=True)[start : start + query.size])
        page = [
            {
                "id": chat.chat_id,
                "sessionId": chat.session_id,
                "nodeId": chat.node_id,
                "user": chat.question,
                "assistant": chat.answer,
                "remark": chat.remark,
                "creator": chat.creator,
                "createdAt": chat.created,
            }
            for chat in own_rounds.filter(pk__in=ids).defer("request_content", "response_content")
        ]
        return _ok(list=page, total=own_rounds.count())


class DeleteMessagesBody(BaseModel):
    ids: Annotated[list[Id], Field(min_length=1), AfterValidator(within_a_page)]


class DeleteMessages(_View):
    @documented("Delete rounds", schemas.Deleted, body=DeleteMessagesBody)
    def post(self, request: Request) -> HttpResponse:
        found = (find_chat(self.caller, chat_id) for chat_id in self.body(DeleteMessagesBody).ids)
        return _ok(deleted=delete_chats(filter(None, found)))


class DeleteSession(_View):
    @documented("Delete a session", schemas.Deleted, body=InSession)
    def post(self, request: Request) -> HttpResponse:
        if (session := find_session(self.caller, self.body(InSession).sessionId)) is None:
            return _ok(deleted=0)
        batches = delete_session_in_batches(session)
        return respond_after_batches(batches, lambda count: _ok(deleted=count), finish=True)
