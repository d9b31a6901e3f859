"""Find the answer that a caller's tool results go on with.

A client sends results again when it loses the reply. Those go on from the same place in the same
chat, where the agent's calls that have run since are not run again.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from chats.pipeline import stateless_loops
from chats.store.outcome import Outcome, outcome_of_run
from chats.turn import ReAnswer, TurnRequest
from hub.api.openai.call_ids import pending_by_shown_id, replacement_id
from hub.base.errors import invalid

_MAX_STEPS_BACK = 3


def go_on_with_answer(
    request: TurnRequest, results: Mapping[str, str], current: Outcome | None
) -> TurnRequest | None:
    """Return None if no stored answer made these calls. `current` is the session's last answer."""
    candidates = _in_session(request, current) if current else _by_history(request, results)
    for outcome in candidates:
        if pending_by_shown_id(outcome).keys() == results.keys():
            return _going_on(request, results, outcome)
    if current and (pending := pending_by_shown_id(current)):
        raise invalid(
            "tool results", f"there must be one for each call that is waiting: {', '.join(pending)}"
        )
    return None


def _in_session(request: TurnRequest, current: Outcome) -> Iterator[Outcome]:
    yield current
    if request.question == current.question:  # Otherwise this would be stored as a new question.
        earlier = (current.run.earlier_runs or [])[-_MAX_STEPS_BACK:]
        yield from filter(None, map(outcome_of_run, reversed(earlier)))


def _by_history(request: TurnRequest, results: Mapping[str, str]) -> Iterator[Outcome]:
    if not request.supplied.history_digest:
        return
    for run_id, call in stateless_loops.marked_calls(request):
        is_answered = call.id in results or replacement_id(call) in results
        if is_answered and (outcome := outcome_of_run(run_id)):
            yield outcome


def _going_on(request: TurnRequest, results: Mapping[str, str], outcome: Outcome) -> TurnRequest:
    if not request.delivery.store:  # Only the caller has the answer so far.
        return replace(request, re_answer=ReAnswer(hidden_chat=outcome.chat.pk))
    pending = pending_by_shown_id(outcome)
    earlier_steps = stateless_loops.steps_not_in(outcome.parts, request.supplied.after)
    supplied = replace(
        request.supplied,
        after=earlier_steps if request.supplied.history_digest else (),
        tool_results={pending[shown_id].id: result for shown_id, result in results.items()},
        results_for_run=outcome.run.pk,
    )
    return replace(
        request, question=outcome.question, chat_id=outcome.chat.chat_id, supplied=supplied
    )
