"""A session is linear. To branch is to copy it."""

from copy import copy

from chats import content, listing
from chats.models import ChatInfo, Run, State
from chats.outcome import Outcome
from hub.base import prepared
from hub.base.database import atomically
from hub.base.ids import new_id
from hub.tenants.access import Caller
from sessions.editing import create_session
from sessions.models import SessionInfo


def fork(
    caller: Caller,
    source: SessionInfo,
    *,
    up_to: ChatInfo | None,
    session_id: str = "",
    name: str | None = None,
) -> SessionInfo:
    """Copies the current answers of the chats that have ended, up to and with `up_to`."""

    def make_copy() -> SessionInfo:
        session = create_session(caller, session_id=session_id, agent_id=source.agent_id, name=name)
        prepared.update(session, session_name=name or source.session_name, title_asked=True)
        for batch in listing.chats_in_order(source):
            for chat in batch:
                if up_to and chat.pk > up_to.pk:
                    return session
                if chat.state != State.RUNNING:
                    _copy_chat(chat, session)
        return session

    return atomically(make_copy)


def fork_at(caller: Caller, outcome: Outcome) -> SessionInfo:
    """A session that ends with this answer, which need not be its chat's current one."""

    def make_copy() -> SessionInfo:
        session = fork(caller, outcome.chat.session_ref, up_to=outcome.chat)
        if not outcome.is_current and (last := session.chats.order_by("id").last()):
            texts = content.columns_after_change(last, outcome.question, outcome.answer)
            prepared.update(last, **texts, notes=list(outcome.notes) or None, state=outcome.state)
            Run.objects.filter(pk=last.run_id).update(reasoning=outcome.run.reasoning)
        return session

    return atomically(make_copy)


def _copy_chat(original: ChatInfo, session: SessionInfo) -> None:
    chat, run = copy(original), copy(original.run)
    if not chat.flat_content:
        chat.request_content = chat.response_content = None
    else:
        chat.refresh_from_db(fields=["request_content", "response_content"])
    chat.pk, chat.chat_id = None, new_id()
    chat.session_ref_id, chat.session_id = session.pk, session.session_id
    chat.version = chat.versions = 1
    chat.imported = False
    chat.rating, chat.comment, chat.rated_at = "", "", None
    chat.run_id = chat.last_run_id = new_id() if run else None
    prepared.insert(chat)
    if (chat.inputs or {}).get("files"):
        chat.attachments.add(*original.attachments.all())
    if run:  # for its reasoning and its model. With no `ended`, it is not counted as a turn
        run.pk, run.chat_ref_id = chat.run_id, chat.pk
        run.idempotency_key = run.ended = run.facts = None
        prepared.insert(run)
