"""The names that the hub gives sessions."""

from agents.access import access_agent
from agents.llm.background_call import call_in_background
from agents.prompts.outgoing import rewritten
from chats.models import ChatInfo
from hub.base.database import atomically, update_row
from hub.base.errors import Refusal
from hub.base.jobs import TryAgain, job
from sessions.access import lock_session, owner_of
from sessions.models import SessionInfo
from sessions.titles import title_from
from vendors.errors import VendorError

_INSTRUCTION = (
    "Write a title of at most six words for this conversation, in its language. "
    "Reply with the title alone."
)


@job("write_title", waits=(60, 300))
def name_session(session_pk: int, key_id: int | None) -> None:
    renamable = SessionInfo.objects.filter(pk=session_pk, status=0, named_by_person=False)
    session = renamable.first()
    first = session and session.chats.filter(is_round=1).order_by("id").first()
    if not session or not first:
        return
    caller = owner_of(session, key_id=key_id)
    try:
        question, answer = (rewritten(t or "", caller) for t in (first.question, first.answer))
        text = f"User: {question[:1000]}\n\nAssistant: {answer[:1000]}"
        agent = access_agent(caller, session.agent_id)
        reply = call_in_background(
            caller, agent, purpose="title", instruction=_INSTRUCTION, text=text
        )
    except (Refusal, VendorError) as error:
        raise TryAgain(error.message) from error
    title = title_from(reply.strip().partition("\n")[0].strip("\"'“”「」《》*# "))

    def store() -> None:
        """Store the title, unless the chat has been deleted or changed meanwhile."""
        lock_session(session_pk)
        if ChatInfo.objects.filter(pk=first.pk, status=0, updated=first.updated).exists():
            renamable.update(session_name=title)

    if title:
        atomically(store)


def rename_if_named_after(session: SessionInfo, changed: ChatInfo) -> None:
    """A name quotes or sums up the first chat, so it must not outlive that chat's text."""
    first = session.chats.filter(status=0).order_by("id").first()
    if not session.named_by_person and (first is None or changed.pk <= first.pk):
        update_row(session, session_name=first and title_from(first.question or ""))
