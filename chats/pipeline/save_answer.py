"""A turn's last transaction: commit its answer and how it ended, exactly once.

The process that ran the turn ends it. If that process is taken for dead, another does, and then
finds the first one locked out should it wake up.
"""

from copy import copy
from dataclasses import replace
from functools import partial

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from agents.llm.reply import estimated_usage
from agents.llm.targets import model_named
from agents.notes import awaiting_caller, run_by_hub
from chats import metrics
from chats.jobs import titles, webhooks
from chats.models import ChatInfo, Run, State
from chats.pipeline.answer_size import TOO_LARGE, storable_answer
from chats.reports import receipts
from chats.store import content, rounds, storage_quota, summaries, versions
from chats.store.outcome import Outcome, outcome_of_run
from chats.store.soft_delete import LaterChats, SoftDelete
from chats.turn import INTERRUPTED, Ending, Turn
from hub.base import prepared
from hub.tenants.access import Caller
from hub.usage import ledger
from sessions.access import lock_session
from sessions.models import SessionInfo

# What the caller of `_settle` has set on the run.
_LEARNT = ("reasoning", "vendor", "model", "finish_reason", "usage_id", "first_token_ms", "facts")


def finish(turn: Turn, ending: Ending) -> Outcome:
    """May be called again after a failure, also one that left it unknown whether it committed."""
    chat, run, reply = copy(turn.chat), copy(turn.run), turn.reply
    session = lock_session(turn.session.pk)
    # Whoever ends a run, or edits or deletes a chat, changes the node's revision.
    began_at = turn.session.revision_of(chat.node_id)
    has_changed = session and session.revision_of(chat.node_id) != began_at
    if session is None or (has_changed and not _is_running(run)):
        if stored := outcome_of_run(run.pk):
            return stored
        nobody = replace(turn.request.caller, user_id=0)  # the user has been erased
        reply.record_usage(nobody, run.agent_id, "answer")
        return unsaved(turn)
    if has_changed or chat.run_id != run.pk:  # what it replaces may have been rated meanwhile
        chat.refresh_from_db()
    run.facts = receipts.facts_of(turn)
    run.first_token_ms = turn.ms_until(reply.first_text_at) if reply.first_text_at else None
    run.usage = reply.record_usage(turn.request.caller, run.agent_id, "answer", turn.limits)
    if last := reply.last:
        run.vendor, run.model = last.vendor, last.call.model.name
        # Ollama says "stop" after a call.
        run.finish_reason = (
            "tool_calls" if awaiting_caller(reply.notes) else last.finish_reason[:64]
        )
    if turn.request.caller.is_stranger:
        storage_quota.charge(turn.request.caller, chat, _stored_size(turn))
    if not turn.request.store:
        run.notes = run_by_hub(reply.notes) or None
        outcome = _settle(session, chat, run, "", replace(ending, detail=""), inputs=None)
        run.reasoning = reply.reasoning
        return replace(
            outcome, question=turn.request.question, answer=reply.text, notes=reply.notes
        )
    answer = storable_answer(turn)
    if answer.is_cut:
        ending = TOO_LARGE
    run.reasoning, run.notes = answer.reasoning, answer.notes or None
    outcome = _settle(session, chat, run, answer.text, ending, inputs=turn.chat.inputs)
    if turn.request.drops_later and turn.is_asked_again and ending.state == State.COMPLETED:
        turn.later_chats = _begin_deleting_later_chats(session, chat)
    if turn.config.auto_title and ending.state == State.COMPLETED and not session.title_asked:
        prepared.update(session, title_asked=True)
        titles.name_session.schedule(session.pk, run.key_id)
    if turn.config.long_memory and reply.last:
        summaries.fold_if_due(
            session,
            chat.node_id,
            turn.config,
            key_id=run.key_id,
            read=len(turn.earlier_chats),
            sent=len(reply.last.rounds),
        )
    return outcome


def interrupt(run_id: str) -> None:
    """End a run whose process is gone, with the text of its last checkpoint."""
    runs = Run.objects.filter(pk=run_id, state=State.RUNNING)
    session = lock_session(runs.values_list("chat_ref__session_ref", flat=True).first() or 0)
    run = runs.select_for_update().first()
    if session is None or run is None:
        return
    chat, text = run.chat_ref, run.answer or ""
    if run.estimated_input:
        run.usage = ledger.record(
            caller=Caller(chat.tenant_id, chat.user_id, key_id=run.key_id),
            agent_id=run.agent_id,
            purpose="answer",
            vendor=run.vendor,
            model=model_named(run.vendor, run.model),
            usage=estimated_usage(run.estimated_input, text, run.reasoning),
        )
    _settle(session, chat, run, text, INTERRUPTED, inputs=chat.inputs)


def unsaved(turn: Turn) -> Outcome:
    """What listeners are told of a turn whose answer is not stored."""
    run = copy(turn.run)
    run.state, run.error_code = INTERRUPTED.state, INTERRUPTED.code
    run.error_message = "The answer could not be stored."
    return Outcome(turn.chat, run, turn.request.question, "", None)


def _begin_deleting_later_chats(session: SessionInfo, chat: ChatInfo) -> SoftDelete:
    newest = session.chats.aggregate(pk=Max("pk"))["pk"]
    later = SoftDelete(session.pk, LaterChats(chat.node_id, after=chat.pk, last=newest))
    later.begin(session)
    return later


def _stored_size(turn: Turn) -> int:
    reply = turn.reply
    if not turn.request.store:
        return storage_quota.size_of(run_by_hub(reply.notes))
    asked = turn.request.question, turn.chat.inputs, turn.run.protocol_data
    return storage_quota.size_of(asked, reply.text, reply.reasoning, reply.notes)


def _is_running(run: Run) -> bool:
    return Run.objects.filter(pk=run.pk, state=State.RUNNING).exists()


def _settle(
    session: SessionInfo, chat: ChatInfo, run: Run, text: str, ending: Ending, *, inputs: object
) -> Outcome:
    notes = run.notes
    is_first_answer, now = chat.run_id == run.pk, timezone.now()
    question = (chat.question if is_first_answer else run.question) or ""
    kept = is_first_answer or _worth(ending.state, text) >= _worth(chat.state, chat.answer)
    if is_first_answer:
        prepared.update(
            chat, answer=text, notes=notes, inputs=inputs, state=ending.state, updated=now
        )
    elif kept:
        versions.replace_answer(
            chat,
            **content.columns_after_change(chat, question, text),
            state=ending.state,
            notes=notes,
            inputs=inputs,
            version=chat.versions + 1,
            versions=chat.versions + 1,
            run_id=run.pk,
        )
    prepared.update(
        run,
        **{name: getattr(run, name) for name in _LEARNT},
        state=ending.state,
        claim=None,
        worker=None,
        question=None if kept else question,
        answer=None if kept else text,
        notes=None if kept else notes,
        error_code=ending.code,
        error_message=ending.message,
        error_detail=ending.detail,
        ended=now,
    )
    is_new_round = is_first_answer and ending.state == State.COMPLETED and not chat.status
    if kept:
        rounds.changed(session, chat, is_new_round=is_new_round)
    else:  # the rounds are as they were, but the chat's last run is not
        prepared.update(session, **session.next_revisions(chat.node_id))
    transaction.on_commit(partial(metrics.count_ending, run))
    if run.background:
        webhooks.announce(chat, run)
    return Outcome(chat, run, question, text, chat.version if kept else None, notes or [])


def _worth(state: str, answer: str | None) -> int:
    """A re-answer replaces an answer only if it got at least as far."""
    if state == State.COMPLETED:
        return 3
    return 0 if not answer else 2 if state == State.STOPPED else 1
