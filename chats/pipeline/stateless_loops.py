"""Find the answer that a caller's tool results belong to, when its request names no session.

Such a caller sends its own history, which lacks the calls of the agent's own tools. In a new chat
the model would make those calls again. So an answer that has any is marked with a digest of all
that the caller will send back, and is gone on with.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import msgspec
from django.db.models import F

from chats.models import CallState, ChatInfo, Part
from chats.parts import AnswerPart, calls_in, identity_of, records_in
from chats.store.outcome import outcome_of_chat
from chats.turn import Turn, TurnRequest
from vendors.parts import Message, ToolCallPart, ToolResultPart


def mark(turn: Turn, parts: Sequence[AnswerPart]) -> None:
    """Call this in the transaction that commits the last of these parts."""
    records, request = records_in(parts), turn.request
    pending = calls_in(parts, CallState.PENDING)
    if not pending or all(record.call.by_caller for record in records):
        return
    calls, results = _calls_and_results(request.supplied.after)
    for call, _, result in (record for record in records if record.call.by_caller):
        calls.append(call)
        results += [result] if result else []
    digest = _digest(request, request.question, calls, results)
    Part.objects.filter(key=pending[0].key).update(history_digest=digest)


def find(
    request: TurnRequest, question: str, steps: Sequence[Message]
) -> tuple[TurnRequest, ChatInfo | None]:
    """`steps` follow the question, and end with results. The request keeps those that the chat lacks."""
    last_step = max((n for n, each in enumerate(steps) if each.role != "tool"), default=0)
    digest = _digest(request, question, *_calls_and_results(steps[: last_step + 1]))
    rows = Part.objects.filter(history_digest=digest, chat__status=0, chat__run=F("run"))
    row = (
        rows.filter(chat__user=request.caller.user_id).select_related("chat").order_by("id").last()
    )
    if row is None:
        return request, None
    stored = sum(record.call.by_caller for record in records_in(outcome_of_chat(row.chat).parts))
    earlier = list(steps)
    while stored > 0 and earlier:
        stored -= len(earlier.pop().parts_of(ToolCallPart))
    return replace(request, supplied=replace(request.supplied, after=earlier)), row.chat


def _calls_and_results(steps: Sequence[Message]) -> tuple[list[ToolCallPart], list[ToolResultPart]]:
    calls = [call for message in steps for call in message.parts_of(ToolCallPart)]
    return calls, [result for message in steps for result in message.parts_of(ToolResultPart)]


def _digest(
    request: TurnRequest, question: str, calls: list[ToolCallPart], results: list[ToolResultPart]
) -> str:
    asked = request.agent_id, request.variables, request.supplied.before, question
    steps = list(map(identity_of, calls)), sorted(result.content for result in results)
    return hashlib.sha256(msgspec.json.encode([asked, steps], order="sorted")).hexdigest()
