from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

from django.db.models import Q
from django.http import HttpResponse
from pydantic import BaseModel, Field, StrictBool, StringConstraints
from rest_framework.request import Request

from agents.access import access_agent
from chats.access import access_chat
from chats.actions.delete import delete_session_in_batches
from chats.actions.export import session_as_json, session_as_markdown
from chats.actions.fork import fork
from chats.schemas import Chat, chats_json
from chats.store import queries, search, storage_quota
from hub.api.bodies import OptionalId
from hub.api.native.paging import Page, Paging, page_response
from hub.api.schema import documented
from hub.api.views import UserView, download, json_response
from hub.base.database import atomically
from hub.base.errors import not_found
from hub.base.http import Later, Stream, respond_after_batches
from sessions.access import access_session, sessions_of
from sessions.editing import create_session, edit_session
from sessions.schemas import Session, session_json

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000)]
_EPOCH = datetime.fromtimestamp(0, UTC)
_TICK = timedelta(microseconds=1)


class _View(UserView):
    tag = "Sessions"


class SessionPage(Page[Session]):
    pass


class WhichSessions(Paging):
    archived: bool = False
    pinned: bool | None = None


class NewSession(BaseModel):
    id: OptionalId = Field("", description="Generated if left out.")
    name: Name | None = Field(None, examples=["Foxes"])
    agent: OptionalId = ""


class Sessions(_View):
    @documented("List sessions, most recently active first", SessionPage, query=WhichSessions)
    def get(self, request: Request) -> HttpResponse:
        query = self.query(WhichSessions)
        # The filter uses `in`, because Django would write a plain boolean test, which no index
        # serves.
        sessions = sessions_of(self.caller).filter(archived__in=[query.archived])
        if query.pinned is not None:
            sessions = sessions.filter(pinned=query.pinned)
        if query.place is not None:
            moment = _EPOCH + query.place * _TICK
            sessions = sessions.filter(
                Q(updated__lt=moment) | Q(id__lt=query.tie_breaker), updated__lte=moment
            )
        return query.respond(
            request,
            list(sessions.order_by("-updated", "-id")[: query.count]),
            lambda rows: [session_json(row) for row in rows],
            lambda row: f"{(row.updated - _EPOCH) // _TICK}.{row.pk}",
        )

    @documented("Create an empty session", {201: Session}, body=NewSession)
    def post(self, request: Request) -> HttpResponse:
        """Not needed for asking: a chat creates its session."""
        body = self.body(NewSession)
        agent_id = body.agent and access_agent(self.caller, body.agent).agent_id
        size = storage_quota.size_of(body.name)
        storage_quota.require_room(self.caller, size)

        def create() -> Session:
            session = create_session(
                self.caller, session_id=body.id, agent_id=agent_id, name=body.name
            )
            storage_quota.charge(self.caller, session, size)
            return session_json(session)

        return json_response(atomically(create), status=201)


class SessionChange(BaseModel):
    name: Name | None = Field(None, examples=["Foxes"])
    pinned: StrictBool | None = None
    archived: StrictBool | None = None


class OneSession(_View):
    @documented("Get a session", Session)
    def get(self, request: Request, id: str) -> HttpResponse:
        return json_response(session_json(access_session(self.caller, id)))

    @documented("Rename, pin or archive a session", Session, body=SessionChange)
    def patch(self, request: Request, id: str) -> HttpResponse:
        session = access_session(self.caller, id)
        body = self.body(SessionChange)
        storage_quota.pay_for(self.caller, session, body.name)
        atomically(edit_session, session, **body.model_dump())
        return json_response(session_json(session))

    @documented("Delete a session, and stop its turns", {204: None})
    def delete(self, request: Request, id: str) -> Later:
        batches = delete_session_in_batches(access_session(self.caller, id))
        return respond_after_batches(batches, lambda _: HttpResponse(status=204), finish=True)


class ChatPage(Page[Chat]):
    pass


class WhichChats(Paging):
    node: OptionalId | None = Field(None, description="By default, those of all nodes.")


class SessionChats(_View):
    @documented("List a session's chats, newest first", ChatPage, query=WhichChats)
    def get(self, request: Request, id: str) -> HttpResponse:
        session = access_session(self.caller, id)
        query = self.query(WhichChats)
        page = queries.newest_chats(
            session, node_id=query.node, before=query.place, count=query.limit
        )
        return page_response(request, chats_json(page.chats), page.next_before)


class NewFork(BaseModel):
    chat: OptionalId = Field("", description="The last chat to copy. By default all are copied.")
    id: OptionalId = ""
    name: Name | None = None


class Fork(_View):
    @documented("Copy a session up to a chat", {201: Session}, body=NewFork)
    def post(self, request: Request, id: str) -> HttpResponse:
        source = access_session(self.caller, id)
        body = self.body(NewFork)
        last = access_chat(self.caller, body.chat) if body.chat else None
        if last and last.session_ref_id != source.pk:
            raise not_found("chat")
        batches = fork(self.caller, source, up_to=last, session_id=body.id, name=body.name)
        return respond_after_batches(
            batches, lambda copy: json_response(session_json(copy), status=201), finish=True
        )


class WhichFormat(BaseModel):
    format: Literal["json", "markdown"] = "json"


class SessionExport(Session):
    chats: list[dict[str, object]] = Field(description="Oldest first, with their `other_answers`.")


class ExportSession(_View):
    @documented(
        "Export a session", {200: SessionExport, (200, "text/markdown"): str}, query=WhichFormat
    )
    def get(self, request: Request, id: str) -> Stream:
        session = access_session(self.caller, id)
        if self.query(WhichFormat).format == "markdown":
            return download(
                session_as_markdown(session), "session.md", "text/markdown; charset=utf-8"
            )
        return download(session_as_json(session), "session.json", "application/json")


class Words(Paging):
    q: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)] = (
        Field(description="Words that must all be there, in any case.", examples=["fox"])
    )


class Hit(BaseModel):
    id: str
    session: str
    session_name: str | None
    question: str
    answer: str
    snippet: str
    created: datetime


class HitPage(Page[Hit]):
    pass


class SearchChats(_View):
    @documented("Search the user's chats, newest first", HitPage, query=Words)
    def get(self, request: Request) -> HttpResponse:
        query = self.query(Words)
        words = list(dict.fromkeys(query.q.split())) or [query.q]

        def respond(page: queries.PageOfChats) -> HttpResponse:
            hits = [
                Hit(
                    id=chat.chat_id,
                    session=chat.session_id,
                    session_name=chat.session_ref.session_name,
                    question=chat.question or "",
                    answer=chat.answer or "",
                    snippet=search.snippet(chat, words[0]),
                    created=chat.created,
                )
                for chat in page.chats
            ]
            return page_response(request, hits, page.next_before)

        batches = search.search(self.caller, words, before=query.place, count=query.limit)
        return respond_after_batches(batches, respond)
