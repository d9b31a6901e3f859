"""A turn's last transaction: commit its answer and how it ended, exactly once.

The process that runs the turn ends it. A turn that no process runs is ended from what is stored.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from chats import metrics
from chats.jobs import titles, webhooks
from chats.models import CallState, ChatInfo, Run, State
from chats.parts import OPEN_CALL_STATES, AnswerPart, calls_in, reasoning_of, text_of
from chats.pipeline import stored_request
from chats.pipeline.answer_size import TOO_LARGE, cut_output, is_plain
from chats.pipeline.booking import book_attempts, book_estimate, charge_storage
from chats.pipeline.feed import length_of
from chats.store import content, rounds, summaries, versions
from chats.store.outcome import Outcome, outcome_held_by_run, outcome_of_run
from chats.store.parts import add_parts, close_open_calls, parts_of_runs, set_states
from chats.store.soft_delete import LaterChats, SoftDelete
from chats.turn import INTERRUPTED, Ending, Turn, TurnLost
from hub.base import prepared
from hub.base.ids import new_revision
from sessions.access import lock_session
from sessions.models import SessionInfo


class _Answer(NamedTuple):
    committed: Sequence[AnswerPart]
    output: Sequence[AnswerPart] = ()  # This is of the last step, and has no rows yet.
    inputs: dict[str, Any] | None = None  # These came with its question.


def finish(turn: Turn, ending: Ending) -> Outcome:
    """Raises TurnLost if the turn has ended already, as when this is tried again after a commit."""
    chat, run, committed = copy(turn.chat), copy(turn.run), turn.progress.parts
    session = lock_session(turn.session.pk)
    # Whoever ends a run, or edits or deletes a chat, changes the node's revision.
    began_at = turn.session.revision_of(chat.node_id)
    has_changed = session and session.revision_of(chat.node_id) != began_at
    if session is None or (has_changed and not Run.objects.filter(pk=run.pk).exists()):
        raise TurnLost
    if has_changed or chat.run_id != run.pk:  # What it replaces may have been rated meanwhile.
        chat.refresh_from_db()
    output, columns = turn.open_output(), book_attempts(turn, run)
    if last := turn.reply.last:
        columns["finish_reason"] = last.finish_reason[:64]
    if calls_in(committed, CallState.PENDING):  # Ollama says "stop" after a call.
        columns["finish_reason"] = "tool_calls"
    if turn.calls_not_begun:  # A stop came while they were being committed.
        set_states(dict.fromkeys(turn.calls_not_begun, CallState.CANCELLED))
    if not turn.request.delivery.store:
        charge_storage(turn.request, chat, run)
        kept = parts_of_runs([run]).get(run.pk, [])
        outcome = _settle(session, chat, run, replace(ending, detail=""), _Answer(kept), columns)
        return replace(outcome, question=turn.request.question, parts=[*committed, *output])
    if (cut := cut_output(turn, committed, output)) is not None:
        output, ending = cut, TOO_LARGE
    charge_storage(turn.request, turn.chat, run, output, turn.sources)
    outcome = _settle(
        session, chat, run, ending, _Answer(committed, output, turn.chat.inputs), columns
    )
    _schedule_what_follows(turn, session, outcome)
    return outcome


def end_from_store(session: SessionInfo, run: Run, ending: Ending) -> None:
    """End a run that no process is running, with the output of its last checkpoint.

    The caller holds the locks of the session and of the run.
    """
    chat = run.chat_ref
    parts = outcome_held_by_run(run, chat).parts
    committed, output = parts[: run.part_count], parts[run.part_count :]
    inputs = stored_request.inputs_of(run) if run.request else chat.inputs
    columns = book_estimate(run, output)
    if run.recover and run.state == State.RUNNING:  # Listeners may have more than the checkpoint.
        columns["resets"] = [*(run.resets or ()), length_of(parts)]
    _settle(session, chat, run, ending, _Answer(committed, output, inputs), columns)


def after_loss(turn: Turn) -> Outcome:
    """Return what listeners are told of a turn that is no longer this process's to end."""
    if stored := outcome_of_run(turn.run.pk):
        if stored.state == State.COMPLETED and not turn.request.delivery.store:
            # This process did commit it, and alone has its text.
            return replace(
                stored,
                question=turn.request.question,
                parts=[*turn.progress.parts, *turn.open_output()],
            )
        return stored
    nobody = replace(turn.request.caller, user_id=0)  # The user has been erased.
    turn.reply.record_usage(
        nobody, turn.run.agent_id, "answer", first_attempt=turn.progress.attempts
    )
    return unsaved(turn)


def unsaved(turn: Turn) -> Outcome:
    """Return what listeners are told of a turn whose answer is not stored."""
    run = copy(turn.run)
    run.state, run.error_code = INTERRUPTED.state, INTERRUPTED.code
    run.error_message = "The answer could not be stored."
    return Outcome(turn.chat, run, turn.request.question, [], None)


def _schedule_what_follows(turn: Turn, session: SessionInfo, outcome: Outcome) -> None:
    chat, key_id = outcome.chat, outcome.run.key_id
    if outcome.state == State.COMPLETED:
        if turn.request.re_answer.drops_later and turn.is_asked_again:
            newest = session.chats.aggregate(pk=Max("pk"))["pk"]
            turn.later_chats = SoftDelete(session.pk, LaterChats(chat.node_id, chat.pk, newest))
            turn.later_chats.begin(session)
        if turn.config.auto_title and not session.title_asked:
            prepared.update(session, title_asked=True)
            titles.name_session.schedule(session.pk, key_id)
    if turn.config.long_memory and turn.reply.last:
        read = set(turn.earlier_chats)
        sent = sum(each.chat_id in read for each in turn.reply.last.rounds)
        summaries.summarise_if_due(
            session, chat.node_id, turn.config, key_id=key_id, read=len(read), sent=sent
        )


def _settle(
    session: SessionInfo,
    chat: ChatInfo,
    run: Run,
    ending: Ending,
    answer: _Answer,
    columns: dict[str, Any],
) -> Outcome:
    """End the run, and give its answer to the chat unless the chat has a better one."""
    committed, output, inputs = answer
    parts = [*committed, *output]
    is_first_answer = chat.run_id == run.pk
    text = text_of(parts)
    question = (chat.question if is_first_answer else run.question) or ""
    is_kept = is_first_answer or _worth(ending.state, text) >= _worth(chat.state, chat.answer)
    needs_rows = not is_plain(parts)
    if needs_rows:
        columns["part_count"] = len(parts)
    else:
        columns["reasoning"] = reasoning_of(parts)
    if is_kept:
        columns |= {"question": None, "answer": None}
    else:
        columns |= {"question": question, "answer": text_of(parts[run.inherited_parts :])}
    _end_run(run, ending, **columns)
    if needs_rows:
        add_parts(run, output, first_position=len(committed))
    if calls_in(committed, *OPEN_CALL_STATES):
        close_open_calls(run)
        parts = parts_of_runs([run])[run.pk]
    if is_kept:
        _give_to_chat(chat, run, question, text, inputs)
        is_new_round = is_first_answer and ending.state == State.COMPLETED and not chat.status
        rounds.changed(session, chat, is_new_round=is_new_round)
    else:  # The rounds are as they were, but the chat's last run is not.
        prepared.update(session, **session.next_revisions(chat.node_id))
    transaction.on_commit(partial(metrics.count_ending, run))
    if run.background:
        webhooks.announce_ending(run)
    return Outcome(chat, run, question, parts, chat.version if is_kept else None)


def _end_run(run: Run, ending: Ending, **columns: Any) -> None:
    is_ours = prepared.update(
        run,
        only_if={"revision": run.revision},
        **columns,
        revision=new_revision(),
        state=ending.state,
        claim=None,
        worker=None,
        request=None,
        draft=None,
        error_code=ending.code,
        error_message=ending.message,
        error_detail=ending.detail,
        ended=timezone.now(),
    )
    if not is_ours:
        raise TurnLost


def _give_to_chat(chat: ChatInfo, run: Run, question: str, text: str, inputs: object) -> None:
    answer: dict[str, Any] = {"state": run.state, "inputs": inputs}
    if chat.run_id == run.pk:
        prepared.update(chat, **answer, answer=text, updated=run.ended)
        return
    answer |= content.columns_after_change(chat, question, text) | {"run_id": run.pk}
    if chat.run_id in (run.earlier_runs or ()):  # It is the same answer, which has gone on.
        prepared.update(chat, **answer, updated=run.ended)
    else:
        number = chat.versions + 1
        versions.replace_answer(chat, **answer, version=number, versions=number)


def _worth(state: str, answer: str | None) -> int:
    """A re-answer replaces an answer only if it got at least as far."""
    if state == State.COMPLETED:
        return 3
    if not answer:
        return 0
    return 2 if state == State.STOPPED else 1
