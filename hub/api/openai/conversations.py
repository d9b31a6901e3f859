"""Conversations: a session's main node, read and written as items."""

from collections.abc import Iterator
from typing import Annotated, Any

from django.http import HttpResponse
from pydantic import Field
from rest_framework.request import Request

from chats.access import find_chat
from chats.actions.delete import delete_chats, delete_session_in_batches
from chats.actions.write_round import record_round, remove_part
from chats.models import ChatInfo, State
from chats.pipeline import permissions
from chats.store import queries, storage_quota
from chats.store.outcome import Outcome, latest_outcome, outcome_in
from hub.api.openai import base, items
from hub.api.openai.base import Json
from hub.api.openai.messages import APPROVAL_ITEMS, messages_of_items
from hub.api.openai.response import latest_response
from hub.api.schema import documented
from hub.api.views import json_response
from hub.base.database import atomically, update_row
from hub.base.errors import not_found
from hub.base.fair_share import give_way_between
from hub.base.http import respond_after_batches
from hub.base.ids import new_id
from hub.tenants.access import Caller
from sessions.access import access_session
from sessions.editing import create_session
from sessions.models import SessionInfo


class NewItems(base.Strict):
    items: Annotated[
        list[Json], Field(max_length=20, examples=[[{"role": "user", "content": "Hello"}]])
    ] = []


class NewConversation(NewItems):
    metadata: base.Metadata = {}


class ConversationChange(base.Strict):
    metadata: base.Metadata = {}


def _conversation(session: SessionInfo) -> HttpResponse:
    fields = {"created_at": int(session.created.timestamp()), "metadata": session.metadata or {}}
    return json_response({"id": session.session_id, "object": "conversation", **fields})


def _add_items(caller: Caller, session: SessionInfo, new_items: list[Json]) -> list[str]:
    """Store the items as chats, and return the chats' ids.

    A question and its answer make one chat. Any other message makes a chat with one side empty.
    """
    if any(item.get("type") in APPROVAL_ITEMS for item in new_items):
        raise base.unsupported("items", "takes no approvals. Send those as a response's input")
    rounds: list[dict[str, str]] = []
    for message in messages_of_items(new_items, "items"):
        permissions.check_role(caller, message.role)
        if message.role == "system" or not message.is_plain_text:
            raise base.unsupported("items", "takes only a user's or an assistant's text")
        if message.role == "user" or not rounds or rounds[-1].get("assistant"):
            rounds.append({})
        rounds[-1][message.role] = message.text
    return [
        record_round(
            caller=caller,
            session_id=session.session_id,
            node_id="",
            request=texts.get("user", ""),
            response=texts.get("assistant", ""),
        )
        for texts in rounds
    ]


def _items(chat: ChatInfo) -> list[Json]:
    """A conversation gains a response's items once that has ended, and never its reasoning."""
    outcome = _answer_of(chat)
    end = len(outcome.parts)
    if outcome.state == State.RUNNING:
        if not outcome.run.pauses:
            return []
        end = latest_response(outcome, before=end).start
    placed = items.answer_items(outcome, is_cut_off=outcome.state != State.COMPLETED)
    answer = [p.item for p in placed if p.position < end and p.item["type"] != "reasoning"]
    return items.question_items(outcome) + answer


def _answer_of(chat: ChatInfo) -> Outcome:
    """A run that goes on after tool results is not the chat's until it ends, but may wait before."""
    if chat.last_run_id != chat.run_id:
        latest = latest_outcome(chat)
        goes_on = chat.run_id in (latest.run.earlier_runs or ())
        if goes_on and latest.is_active and latest.run.pauses:
            return latest
    return outcome_in(chat, chat)


def _access_item(caller: Caller, session: SessionInfo, item_id: str) -> tuple[ChatInfo, Json]:
    for chat in give_way_between(_chats_that_may_hold(caller, session, item_id)):
        for item in _items(chat):
            if item["id"] == item_id:
                return chat, item
    raise not_found("item")


def _chats_that_may_hold(caller: Caller, session: SessionInfo, item_id: str) -> Iterator[ChatInfo]:
    if item_id.startswith(items.APPROVAL_REQUEST_PREFIX):
        # Its id names no chat, and a call that a fork has copied cannot be found by its key.
        chats = queries.main_thread(session, newest_first=True)
        yield from (chat for chat in chats if chat.run and chat.run.part_count)
    else:
        chat = find_chat(caller, item_id.partition("_")[2])
        if chat and chat.session_ref_id == session.pk:
            yield chat


class Conversations(base.View):
    @documented("Create a conversation", dict, body=NewConversation)
    def post(self, request: Request) -> HttpResponse:
        body = self.body(NewConversation)
        storage_quota.require_room(self.caller, storage_quota.size_of(body.items, body.metadata))

        def create() -> SessionInfo:
            session = create_session(self.caller, session_id=f"conv_{new_id()}")
            update_row(session, metadata=body.metadata)
            storage_quota.charge(self.caller, session, storage_quota.size_of(body.metadata))
            _add_items(self.caller, session, body.items)
            return session

        return _conversation(atomically(create))


class _InConversation(base.View):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.act_in(kwargs["id"])


class OneConversation(_InConversation):
    @documented("Get a conversation", dict)
    def get(self, request: Request, id: str) -> HttpResponse:
        return _conversation(access_session(self.caller, id))

    @documented("Set a conversation's metadata", dict, body=ConversationChange)
    def post(self, request: Request, id: str) -> HttpResponse:
        session = access_session(self.caller, id)
        body = self.body(ConversationChange)
        storage_quota.pay_for(self.caller, session, body.metadata)
        atomically(update_row, session, metadata=body.metadata)
        return _conversation(session)

    @documented("Delete a conversation", dict)
    def delete(self, request: Request, id: str) -> HttpResponse:
        batches = delete_session_in_batches(access_session(self.caller, id))
        deleted = json_response({"id": id, "object": "conversation.deleted", "deleted": True})
        return respond_after_batches(batches, lambda _: deleted, finish=True)


class Items(_InConversation):
    @documented("List a conversation's items", dict, query=items.ItemPaging)
    def get(self, request: Request, id: str) -> HttpResponse:
        session = access_session(self.caller, id)
        query = self.query(items.ItemPaging)
        first = _access_item(self.caller, session, query.after)[0] if query.after else None
        newest_first = query.order == "desc"

        def in_order() -> Iterator[Json]:
            for chat in queries.main_thread(
                session, newest_first=newest_first, beginning_with=first
            ):
                chat_items = _items(chat)
                yield from reversed(chat_items) if newest_first else chat_items

        return json_response(query.page(in_order()))

    @documented("Add items to a conversation", dict, body=NewItems)
    def post(self, request: Request, id: str) -> HttpResponse:
        session = access_session(self.caller, id)
        body = self.body(NewItems)
        storage_quota.require_room(self.caller, storage_quota.size_of(body.items))
        ids = atomically(_add_items, self.caller, session, body.items)
        chats = filter(None, (find_chat(self.caller, chat_id) for chat_id in give_way_between(ids)))
        return json_response(items.list_json([item for chat in chats for item in _items(chat)]))


class OneItem(_InConversation):
    @documented("Get an item", dict)
    def get(self, request: Request, id: str, item_id: str) -> HttpResponse:
        return json_response(_access_item(self.caller, access_session(self.caller, id), item_id)[1])

    @documented("Delete an item", dict)
    def delete(self, request: Request, id: str, item_id: str) -> HttpResponse:
        session = access_session(self.caller, id)
        chat, _ = _access_item(self.caller, session, item_id)
        kind = item_id.partition("_")[0]
        if len(_items(chat)) == 1:
            delete_chats([chat])
        elif kind.startswith("msg"):
            remove_part(chat, "answer")
        elif kind == "in":
            remove_part(chat, "question")
        elif kind.startswith("in"):
            remove_part(chat, int(kind.removeprefix("in")))
        else:
            raise base.unsupported("item_id", "can be deleted only with its response")
        return _conversation(session)
