"""A session's chats, a page or a batch at a time."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.db.models import Q, QuerySet

from chats.models import ACTIVE, ChatInfo
from chats.store.batching import ID_AND_SIZE_COLUMNS, IdAndSize, split
from hub.base.prepared import Prepared, arg
from sessions.models import SessionInfo

END = 2**63 - 1  # This is higher than every id.

_in_session = ChatInfo.objects.filter(session_ref=arg("session"), status=arg("status"))
_before = _in_session.filter(id__lt=arg("before")).order_by("-id").values_list(*ID_AND_SIZE_COLUMNS)
_newest = Prepared(_before, index="idx_chat_session")
_newest_in_node = Prepared(_before.filter(node_id=arg("node")), index="idx_chat_session")
_oldest = Prepared(
    _in_session.filter(id__gt=arg("after"), id__lte=arg("up_to"))
    .order_by("id")
    .values_list(*ID_AND_SIZE_COLUMNS),
    index="idx_chat_session",
)


class PageOfChats(NamedTuple):
    chats: list[ChatInfo]  # newest first
    next_before: int | None  # None on the last page


def page_of(found: Sequence[IdAndSize], count: int) -> PageOfChats:
    """Load a page of up to `count` chats, or of fewer if they are large.

    `found` must hold one more than `count` if there is a next page.
    """
    ids = next(split(found[:count]), [])
    has_more = len(found) > len(ids)
    return PageOfChats(list(_with_runs(ids).order_by("-id")), ids[-1] if has_more else None)


def newest_chats(
    session: SessionInfo, *, node_id: str | None, before: int | None, count: int
) -> PageOfChats:
    query = _newest if node_id is None else _newest_in_node
    found = query.all(
        count + 1, session=session.pk, status=0, node=node_id or "", before=before or END
    )
    return page_of(found, count)


def main_thread(
    session: SessionInfo, *, newest_first: bool, beginning_with: ChatInfo | None = None
) -> Iterator[ChatInfo]:
    """Yield the chats that are in no node, reading a batch at a time."""
    if not newest_first:
        for batch in chats_in_order(session, after=beginning_with.pk - 1 if beginning_with else 0):
            yield from (chat for chat in batch if not chat.node_id)
        return
    before: int | None = beginning_with.pk + 1 if beginning_with else END
    while before:
        batch, before = newest_chats(session, node_id="", before=before, count=25)
        yield from batch


def chats_in_order(
    session: SessionInfo, *, status: int = 0, after: int = 0, up_to: int = END, count: int = 100
) -> Iterator[list[ChatInfo]]:
    """Yield the session's chats, oldest first, in batches of at most `count`."""
    while found := _oldest.all(count, session=session.pk, status=status, after=after, up_to=up_to):
        for ids in split(found):
            yield list(_with_runs(ids).order_by("id"))
        after = found[-1][0]


def last_chat(session: SessionInfo | None, node_id: str = "") -> ChatInfo | None:
    chats = newest_chats(session, node_id=node_id, before=None, count=1).chats if session else []
    return chats[0] if chats else None


def has_later_answer(chat: ChatInfo) -> bool:
    """Whether a later chat of its node is a round, or may yet become one."""
    later = ChatInfo.objects.filter(
        session_ref=chat.session_ref_id, node_id=chat.node_id, status=0, pk__gt=chat.pk
    )
    return later.filter(Q(is_round=1) | Q(state__in=ACTIVE)).exists()


def _with_runs(ids: list[int]) -> QuerySet[ChatInfo]:
    chats = ChatInfo.objects.filter(pk__in=ids).select_related("run__usage")
    return chats.defer("request_content", "response_content")  # These columns may hold images.
