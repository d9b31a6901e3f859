"""A session as a transcript. A page takes the same few queries, however many chats it has."""

from dataclasses import dataclass
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Prefetch, QuerySet
from django.http import QueryDict

from chats.admin.call_display import ShownCall, shown_calls
from chats.models import ChatHisInfo, ChatInfo, Run
from chats.parts import Call
from chats.store.outcome import Outcome, outcome_held_by_run, outcome_in
from chats.store.parts import parts_of_runs
from sessions.models import SessionInfo
from vendors.parts import TextPart

CHATS_PER_PAGE = 50


@dataclass(frozen=True, slots=True)
class ShownAnswer:
    outcome: Outcome

    @property
    def texts_and_calls(self) -> list[TextPart | ShownCall]:
        """In the order in which they happened."""
        calls = {each.record.call.key: each for each in shown_calls(self.outcome.parts)}
        in_order: list[TextPart | ShownCall] = []
        for part in self.outcome.parts:
            if isinstance(part, Call):
                in_order.append(calls[part.key])
            elif isinstance(part, TextPart) and part.text:
                in_order.append(part)
        return in_order


@dataclass(frozen=True, slots=True)
class ShownChat:
    chat: ChatInfo
    current: ShownAnswer
    earlier: list[ShownAnswer]
    re_answers: list[ShownAnswer]  # These have not replaced the answer.

    @property
    def is_being_answered_again(self) -> bool:
        return any(each.outcome.is_active for each in self.re_answers)


def transcript_context(session: SessionInfo, query: QueryDict) -> dict[str, Any]:
    chats = ChatInfo.objects.filter(session_ref=session, status=0).order_by("id")
    earlier = ChatHisInfo.objects.select_related("run__usage").order_by("version")
    re_answers = Run.objects.filter(question__isnull=False).select_related("usage")
    with_answers = chats.select_related("run__usage").prefetch_related(
        Prefetch("earlier", earlier), Prefetch("runs", re_answers.order_by("started"))
    )
    page = Paginator(with_answers, CHATS_PER_PAGE).get_page(_page_number(chats, query))
    return {"page": page, "shown_chats": _shown_chats(list(page))}


def _page_number(chats: QuerySet[ChatInfo], query: QueryDict) -> int | str | None:
    """A link may name a chat by its row's number, to open the page that has it."""
    try:
        chat_pk = int(query.get("chat", ""))
    except ValueError:
        return query.get("page")
    return chats.filter(pk__lt=chat_pk).count() // CHATS_PER_PAGE + 1


def _shown_chats(chats: list[ChatInfo]) -> list[ShownChat]:
    runs: list[Run | None] = []
    for chat in chats:
        runs += [chat.run, *(old.run for old in chat.earlier.all()), *chat.runs.all()]
    parts = parts_of_runs(runs)
    return [
        ShownChat(
            chat,
            ShownAnswer(outcome_in(chat, chat, parts)),
            [ShownAnswer(outcome_in(old, chat, parts)) for old in chat.earlier.all()],
            [ShownAnswer(outcome_held_by_run(run, chat, parts)) for run in chat.runs.all()],
        )
        for chat in chats
    ]
