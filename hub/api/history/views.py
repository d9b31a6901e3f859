from collections.abc import Iterator
from typing import Annotated, Any

from django.conf import settings
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from pydantic import AfterValidator, BaseModel, Field
from rest_framework.request import Request

from chats import deletion, history, rounds
from chats.access import find_chat, rounds_of
from chats.content import checked_content
from hub.api.auth import KeyAuthentication
from hub.api.bodies import Id, OptionalId, PageSize, within_a_page
from hub.api.views import ApiView, encode, json_response
from hub.base.errors import Refusal, invalid
from hub.base.http import Stream, made_on_pool
from hub.tenants.access import Caller
from sessions.access import find_session


class _KeyAndUser(KeyAuthentication):
    def identify(self, authorization: str, name: str) -> Caller:
        if authorization and " " not in authorization:
            authorization = f"Bearer {authorization}"
        caller = super().identify(authorization, name)
        if not name:
            raise invalid("X-User", "this header is required")
        return caller


class _View(ApiView):
    authentication_classes = [_KeyAndUser]

    def error_body(self, refusal: Refusal) -> Any:
        return {"code": refusal.status, "message": refusal.message, "error": refusal.as_dict()}


def _ok(**data: Any) -> HttpResponse:
    return json_response({"code": 0, "message": "OK", "data": data})


class InSession(BaseModel):
    sessionId: Id


class InNode(InSession):
    nodeId: OptionalId = ""


class CallbackBody(InNode):
    requestContent: Annotated[Any, AfterValidator(checked_content)]
    responseContent: Annotated[Any, AfterValidator(checked_content)]
    remark: Annotated[str, Field(max_length=500)] | None = None
    roundId: OptionalId = ""


class SessionCallback(_View):
    carries_media = True

    def post(self, request: Request) -> HttpResponse:
        body = self.body(CallbackBody)
        chat_id = rounds.record_round(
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
    def get(self, request: Request) -> HttpResponse:
        query = self.query(InNode)
        session = find_session(self.caller, query.sessionId)
        if session is None:
            return _ok(messages=[])
        last = history.last_rounds(session, query.nodeId, settings.HUB_HISTORY_MAX_ROUNDS)
        return _ok(messages=[message for stored in last for message in stored.flat_messages()])


class SessionHistory(_View):
    def get(self, request: Request) -> HttpResponseBase:
        query = self.query(InNode)
        session = find_session(self.caller, query.sessionId)
        if session is None:
            return _ok(messages=[])

        def body() -> Iterator[bytes]:  # a session can be larger than memory should be
            yield b'{"code":0,"message":"OK","data":{"messages":['
            for number, batch in enumerate(history.messages_as_written(session, query.nodeId)):
                yield b"," * bool(number) + encode(batch)[1:-1]
            yield b"]}}"

        return Stream(made_on_pool(body()), content_type="application/json")


class Paging(BaseModel):
    page: Annotated[int, Field(ge=1, le=10**9)] = 1
    size: PageSize = 10


class HistoryList(_View):
    def get(self, request: Request) -> HttpResponse:
        query, mine = self.query(Paging), rounds_of(self.caller).order_by("-id")
        start = (query.page - 1) * query.size
        # The ids first: they come from the index alone, however many rows the page skips.
        ids = list(mine.values_list("pk", flat=True)[start : start + query.size])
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
            for chat in mine.filter(pk__in=ids).defer("request_content", "response_content")
        ]
        return _ok(list=page, total=mine.count())


class DeleteMessagesBody(BaseModel):
    ids: Annotated[list[Id], Field(min_length=1), AfterValidator(within_a_page)]


class DeleteMessages(_View):
    def post(self, request: Request) -> HttpResponse:
        found = (find_chat(self.caller, chat_id) for chat_id in self.body(DeleteMessagesBody).ids)
        return _ok(deleted=deletion.delete_chats(filter(None, found)))


class DeleteSession(_View):
    def post(self, request: Request) -> HttpResponse:
        session = find_session(self.caller, self.body(InSession).sessionId)
        return _ok(deleted=deletion.delete_session(session) if session else 0)
