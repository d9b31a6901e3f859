"""Pages of a session's chats, and search over a user's."""

import re
from collections.abc import Iterator

from django.db import connection
from django.db.models import Q, QuerySet
from django.db.models.functions import Lower
from django.db.models.lookups import Contains

from chats.models import ChatInfo
from hub.base.prepared import Prepared, arg
from hub.tenants.access import Caller
from sessions.models import SessionInfo

_END = 2**63 - 1
_SNIPPET_CHARS = 160

_in_session = ChatInfo.objects.filter(session_ref=arg("session"), status=arg("status"))
_before = _in_session.filter(id__lt=arg("before")).order_by("-id").values_list("id")
_newest = Prepared(_before, index="idx_chat_session")
_newest_in_node = Prepared(_before.filter(node_id=arg("node")), index="idx_chat_session")
_oldest = Prepared(
    _in_session.filter(id__gt=arg("after")).order_by("id").values_list("id"),
    index="idx_chat_session",
)


def newest_chats(
    session: SessionInfo, *, node_id: str | None, before: int | None, count: int
) -> list[ChatInfo]:
    query = _newest if node_id is None else _newest_in_node
    ids = query.all(count, session=session.pk, status=0, node=node_id or "", before=before or _END)
    return list(_with_runs(ids).order_by("-id"))


def main_thread(
    session: SessionInfo, *, newest_first: bool, beginning_with: ChatInfo | None = None
) -> Iterator[ChatInfo]:
    """The chats that are in no node, read a batch at a time."""
    if not newest_first:
        for batch in chats_in_order(session, after=beginning_with.pk - 1 if beginning_with else 0):
            yield from (chat for chat in batch if not chat.node_id)
        return
    before = beginning_with.pk + 1 if beginning_with else None
    while batch := newest_chats(session, node_id="", before=before, count=25):
        yield from batch
        before = batch[-1].pk


def chats_in_order(
    session: SessionInfo, *, status: int = 0, after: int = 0
) -> Iterator[list[ChatInfo]]:
    """All of them, a batch at a time."""
    while ids := _oldest.all(100, session=session.pk, status=status, after=after):
        yield list(_with_runs(ids).order_by("id"))
        after = ids[-1][0]


def search(caller: Caller, words: list[str], *, before: int | None, count: int) -> list[ChatInfo]:
    """The user's rounds that hold every word, newest first. Chinese needs no notion of words."""
    found = ChatInfo.objects.filter(user=caller.user_id, is_round=1, id__lt=before or _END)
    for word in words:
        found = found.filter(_holds("question", word) | _holds("answer", word))
    ids = Prepared(found.order_by("-id").values_list("id"), index="idx_chat_user").all(count)
    chats = ChatInfo.objects.filter(pk__in=[pk for (pk,) in ids]).select_related("session_ref")
    return list(chats.defer("request_content", "response_content").order_by("-id"))


def _holds(column: str, word: str) -> Q:
    if word.isascii() and connection.vendor == "sqlite":
        return Q(**{f"{column}__icontains": word})
    if word.lower() == word.upper():
        return Q(**{f"{column}__contains": word})
    if connection.vendor == "mysql":  # whose `icontains` minds the case of a binary collation
        return Q(Contains(Lower(column), word.lower()))
    return Q(**{f"{column}__iregex": re.escape(word)})  # SQLite knows the case of ASCII only


def snippet(chat: ChatInfo, word: str) -> str:
    for text in (chat.question or "", chat.answer or ""):
        if found := re.search(re.escape(word), text, re.IGNORECASE):
            start = max(0, found.start() - _SNIPPET_CHARS // 4)
            return "…" * bool(start) + " ".join(text[start : start + _SNIPPET_CHARS].split())
    return ""


def _with_runs(ids: list[tuple[int]]) -> QuerySet[ChatInfo]:
    chats = ChatInfo.objects.filter(pk__in=[pk for (pk,) in ids]).select_related("run__usage")
    return chats.defer("request_content", "response_content")  # which may hold images


def last_chat(session: SessionInfo | None, node_id: str = "") -> ChatInfo | None:
    chats = newest_chats(session, node_id=node_id, before=None, count=1) if session else []
    return chats[0] if chats else None
