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
            wanted = [chat for chat in batch if not up_to or chat.pk <= up_to.pk]
            _copy_chats([chat for chat in wanted if chat.state != State.RUNNING], session)
            if len(wanted) < len(batch):
                break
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


def _copy_chats(originals: list[ChatInfo], session: SessionInfo) -> None:
    original_of = {new_id(): original for original in originals}
    prepared.insert_many(
        [_chat_like(original, chat_id, session) for chat_id, original in original_of.items()]
    )
    made = ChatInfo.objects.filter(tenant=session.tenant_id, chat_id__in=original_of, alive=1)
    runs = []
    for chat_id, pk in made.values_list("chat_id", "pk"):
        original = original_of[chat_id]
        if original.flat_content:  # one at a time, as these may hold images
            written = ChatInfo.objects.values("request_content", "response_content")
            ChatInfo.objects.filter(pk=pk).update(**written.get(pk=original.pk))
        if (original.inputs or {}).get("files"):
            made.only("pk").get(pk=pk).attachments.add(*original.attachments.all())
        # For its reasoning and its model. With no `ended`, it is not counted as a turn.
        if run := copy(original.run):
            run.pk, run.chat_ref_id = chat_id, pk
            run.idempotency_key = run.ended = run.facts = None
            runs.append(run)
    prepared.insert_many(runs)


def _chat_like(original: ChatInfo, chat_id: str, session: SessionInfo) -> ChatInfo:
    chat = copy(original)
    chat.pk, chat.chat_id = None, chat_id
    chat.session_ref_id, chat.session_id = session.pk, session.session_id
    chat.request_content = chat.response_content = None
    chat.version = chat.versions = 1
    chat.imported = False
    chat.rating, chat.comment, chat.rated_at = "", "", None
    chat.run_id = chat.last_run_id = chat_id if original.run else None
    return chat
