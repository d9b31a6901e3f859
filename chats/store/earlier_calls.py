"""The tool calls that were made in a session's node, in any answer of its chats."""

from collections.abc import Iterator
from dataclasses import dataclass

from chats.models import ChatInfo, Part
from chats.parts import AnswerPart, CallRecord, records_in
from chats.store.parts import chain_of, encode, joined, read_parts
from chats.store.rounds import MAX_CONTEXT_BYTES

_CHATS_PER_READ = 20


@dataclass(frozen=True, slots=True)
class ChatWithCalls:
    chat: ChatInfo
    parts: list[AnswerPart]  # These are of its current answer.
    other_runs: list[list[CallRecord]]  # Each has the calls that ran for another answer.


def chats_with_calls(
    later: ChatInfo, session_pk: int, *, after: int, count: int
) -> Iterator[ChatWithCalls]:
    """Yield the node's chats that have tool calls, newest first.

    They come before the chat `later`, and their `id` is above `after`.
    """
    rows = Part.objects.filter(
        chat__session_ref=session_pk, chat__node_id=later.node_id, chat__status=0, chat__gt=after
    )
    if later.pk:
        rows = rows.filter(chat__lt=later.pk)
    ids = list(rows.order_by("-chat_id").values_list("chat_id", flat=True).distinct()[:count])
    size = 0
    for start in range(0, len(ids), _CHATS_PER_READ):
        batch = ids[start : start + _CHATS_PER_READ]
        by_run = read_parts(Part.objects.filter(chat__in=batch))
        runs = Part.objects.filter(chat__in=batch).values_list("chat_id", "run_id").distinct()
        runs_in_order = sorted(runs)  # A run's id begins with its time.
        chats = ChatInfo.objects.filter(pk__in=batch).select_related("run").order_by("-id")
        for chat in chats.only("chat_id", "question", "is_round", "run__earlier_runs"):
            chain = chain_of(chat.run) if chat.run else []
            others = [run for pk, run in runs_in_order if pk == chat.pk and run not in chain]
            other_runs = [_that_ran(by_run.get(run, [])) for run in others]
            yield ChatWithCalls(chat, joined(by_run, chain), other_runs)
        size += len(encode(list(by_run.values())))
        if size > MAX_CONTEXT_BYTES:
            return


def calls_for_other_answers(chat: ChatInfo, chain: list[str]) -> list[list[CallRecord]]:
    """Return the calls that ran in each of the chat's runs that is not in `chain`."""
    by_run = read_parts(Part.objects.filter(chat=chat).exclude(run__in=chain), with_files=True)
    return [_that_ran(parts) for parts in by_run.values()]


def _that_ran(parts: list[AnswerPart]) -> list[CallRecord]:
    """Leave out repeatable calls too: they changed nothing, and their results may be old."""
    return [each for each in records_in(parts) if each.may_have_run and not each.call.repeatable]
