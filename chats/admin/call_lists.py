"""The lists of tool calls in admin, across tenants. None reads the whole table of parts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import F, QuerySet
from django.db.models.functions import Left

from chats.admin.call_display import ShownCall
from chats.models import CallState, ChatHisInfo, ChatInfo, Part, Run
from chats.store.tool_calls import StoredCall, all_calls, stored_calls
from hub.tenants.models import Tenant

CALLS_PER_PAGE = 50
MAX_COUNT = 1000
QUESTION_CHARS = 2000

# Given the bare column, a database may walk the whole table in its order, and skip the state's index.
_ID_WITHOUT_INDEX = F("pk") + 0


class CallPage(NamedTuple):
    calls: list[StoredCall]
    next_cursor: int | None


class CallList(NamedTuple):
    title: str
    if_empty: str
    page_at: Callable[[int | None], CallPage]


@dataclass(frozen=True, slots=True)
class ListedCall:
    stored: StoredCall
    shown: ShownCall
    tenant: str
    question: str


def count_waiting() -> int:
    """Of the calls that wait for the staff, up to MAX_COUNT."""
    return _waiting_for_staff().values("pk")[:MAX_COUNT].count()


def with_context(calls: Sequence[StoredCall]) -> list[ListedCall]:
    tenant_ids = {each.chat.tenant_id for each in calls}
    tenants = dict(Tenant.objects.filter(pk__in=tenant_ids).values_list("pk", "name"))
    return [
        ListedCall(each, ShownCall(each.record), tenants[each.chat.tenant_id], question)
        for each, question in zip(calls, _questions_of(calls), strict=True)
    ]


def _questions_of(calls: Sequence[StoredCall]) -> list[str]:
    """A question that was edited is with its re-answer's run, or with an earlier answer."""
    chat_ids, run_ids = {each.chat.pk for each in calls}, {each.run.pk for each in calls}
    start = Left("question", QUESTION_CHARS + 1)
    of_chat = dict(ChatInfo.objects.filter(pk__in=chat_ids).values_list("pk", start))
    earlier = ChatHisInfo.objects.filter(chat_ref__in=chat_ids, run__in=run_ids)
    re_answers = Run.objects.filter(pk__in=run_ids, question__isnull=False)
    of_run = dict([*earlier.values_list("run_id", start), *re_answers.values_list("pk", start)])
    return [of_run.get(each.run.pk) or of_chat.get(each.chat.pk) or "" for each in calls]


def _waiting_for_staff() -> QuerySet[Part]:
    return all_calls().filter(state=CallState.WAITING, approval="staff")


def _waiting_page(after: int | None) -> CallPage:
    calls = _waiting_for_staff().alias(place=_ID_WITHOUT_INDEX).filter(place__gt=after or 0)
    return _first_page(calls.order_by("place"))


def _unknown_page(before: int | None) -> CallPage:
    return _newest_page(all_calls().filter(state=CallState.UNKNOWN), before)


def _decided_page(before: int | None) -> CallPage:
    calls = all_calls().filter(approval__in=["user", "staff"]).exclude(state=CallState.WAITING)
    page = _newest_page(calls, before)
    # A call that was stopped while it waited has no decision.
    return page._replace(calls=[each for each in page.calls if each.record.decision])


def _newest_page(calls: QuerySet[Part], before: int | None) -> CallPage:
    calls = calls.alias(place=_ID_WITHOUT_INDEX)
    if before:
        calls = calls.filter(place__lt=before)
    return _first_page(calls.order_by("-place"))


def _first_page(calls: QuerySet[Part]) -> CallPage:
    rows = list(calls.only("key", "run", "chat", "created")[: CALLS_PER_PAGE + 1])
    shown = rows[:CALLS_PER_PAGE]
    return CallPage(stored_calls(shown), shown[-1].pk if len(rows) > len(shown) else None)


LISTS = {
    "waiting": CallList("Waiting for the staff", "No call is waiting.", _waiting_page),
    "unknown": CallList("Outcome unknown", "No call has an unknown outcome.", _unknown_page),
    "decided": CallList("Decided", "No decided call was found.", _decided_page),
}
