"""The two transactions of a turn: one commits its question, and one its answer.

Both begin by locking the session's row, as does every other write to a session's chats.
"""

from django.db import IntegrityError
from django.db.models import Max
from django.utils import timezone

from chats import history, naming
from chats.models import ChatHisInfo, ChatInfo, Run, State
from chats.outcome import Outcome
from chats.turn import Ending, Turn
from hub.base import background, prepared
from hub.base.database import Conflict
from hub.base.errors import Refusal
from hub.base.prepared import Prepared, arg
from sessions.access import lock_session
from sessions.models import SessionInfo
from sessions.titles import title_from

_claimed_by = Prepared(Run.objects.filter(claim=arg("claim")).values_list("chat_ref__chat_id"))


def begin(turn: Turn) -> None:
    """Raises Conflict if what the turn was built on has changed since it was read."""
    try:
        _touch_session(turn)
        _save_question(turn)
    except IntegrityError as error:  # another request has just taken one of the ids
        raise Conflict from error


def _touch_session(turn: Turn) -> None:
    session = turn.session
    if turn.chat.pk is None:  # trying another agent on one chat does not change the session's
        session.agent_id = turn.agent.agent_id
    now, title = timezone.now(), title_from(turn.request.question)
    title_due = now if turn.config.auto_title else None
    if session.pk is None:
        session.session_name, session.title_due = title, title_due
        prepared.insert(session)
        return
    unchanged: dict[str, str | int] = {"revision": session.revision}
    if not prepared.update(session, only_if=unchanged, agent_id=session.agent_id, updated=now):
        raise Conflict
    if session.session_name is None:
        unnamed = SessionInfo.objects.filter(pk=session.pk, session_name=None)
        unnamed.update(session_name=title, title_due=title_due)


def _save_question(turn: Turn) -> None:
    chat, run, question = turn.chat, turn.run, turn.request.question
    run.claim = f"{turn.session.pk}:{chat.node_id}"
    if holder := _claimed_by.first(claim=run.claim):
        message = f"Chat {holder[0]} is still being answered in this session."
        raise Refusal(409, "session_busy", message, chat=holder[0])
    if chat.pk is None:
        chat.session_ref_id, chat.run_id = turn.session.pk, run.pk
        chat.question, chat.answer, chat.state = question, "", State.RUNNING
        prepared.insert(chat)
    elif not chat.answer and chat.state != State.COMPLETED:  # nothing to keep: as a first answer
        prepared.update(chat, question=question, state=State.RUNNING, run_id=run.pk)
    else:
        run.question = question
    run.chat_ref_id, run.agent_id = chat.pk, turn.agent.agent_id
    run.vendor, run.model = turn.config.vendor, turn.config.model
    prepared.insert(run)


def finish(turn: Turn, ending: Ending) -> Outcome:
    chat, run, reply = turn.chat, turn.run, turn.reply
    now, text = timezone.now(), reply.text
    session = lock_session(turn.session.pk) or turn.session
    run.usage = reply.record_usage(turn.request.caller, run.agent_id, "answer")
    is_first_answer = chat.run_id == run.pk
    if session.revision != turn.session.revision:  # it may have been edited or deleted meanwhile
        chat.refresh_from_db()
    adopted = is_first_answer or _worth(ending.state, text) >= _worth(chat.state, chat.answer)
    if adopted:
        _adopt(chat, run, question=turn.request.question, answer=text, state=ending.state)
    prepared.update(
        run,
        state=ending.state,
        claim=None,
        question=None if adopted else run.question,
        answer=None if adopted else text,
        reasoning=reply.reasoning,
        vendor=reply.vendor or run.vendor,
        model=reply.model or run.model,
        finish_reason=reply.finish_reason[:64],
        error_code=ending.code,
        error_message=ending.message,
        error_detail=ending.detail,
        usage_id=run.usage_id,
        ended=now,
    )
    is_new_round = is_first_answer and ending.state == State.COMPLETED and not chat.status
    history.changed(session, chat.node_id, new_round=chat if is_new_round else None)
    if session.title_due and is_new_round:
        background.enqueue(naming.name_session, session.pk)
    return Outcome(chat, run, turn.request.question, text)


def _worth(state: str, answer: str | None) -> int:
    """A re-answer replaces an answer only if it got at least as far."""
    if state == State.COMPLETED:
        return 3
    return 0 if not answer else 2 if state == State.STOPPED else 1


def _adopt(chat: ChatInfo, run: Run, *, question: str, answer: str, state: str) -> None:
    if chat.run_id == run.pk:
        prepared.update(chat, answer=answer, state=state, updated=timezone.now())
        return
    newest = chat.earlier.aggregate(version=Max("version", default=0))["version"]
    ChatHisInfo.objects.create(
        tenant_id=chat.tenant_id,
        user_id=chat.user_id,
        session_id=chat.session_id,
        chat_id=chat.chat_id,
        chat_ref=chat,
        status=chat.status,
        question=chat.question,
        answer=chat.answer,
        request_content=chat.request_content,
        response_content=chat.response_content,
        state=chat.state,
        version=chat.version,
        run_id=chat.run_id,
    )
    prepared.update(
        chat,
        question=question,
        answer=answer,
        request_content=chat.request_content if question == chat.question else None,
        response_content=None,
        state=state,
        version=max(newest, chat.version) + 1,
        run_id=run.pk,
        updated=timezone.now(),
    )
