"""A session's name by a model, for the agents that ask for it."""

import logging
from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from agents.access import access_agent
from agents.errands import run_errand
from chats.models import ChatInfo
from hub.base import background
from hub.base.errors import Refusal
from hub.tenants.access import Caller
from sessions.models import SessionInfo
from sessions.titles import title_from
from vendors.errors import VendorError

logger = logging.getLogger(__name__)

_TRIES = 3
_RETRY_AFTER = timedelta(minutes=5)
_INSTRUCTION = (
    "Write a title of at most six words for this conversation, in its language. "
    "Reply with the title alone."
)


@background.app.task
def name_session(session_pk: int) -> None:
    # `title_due` is cleared when a user names the session, so no statement here touches that name.
    wanted, now = SessionInfo.objects.filter(pk=session_pk, title_due__isnull=False), timezone.now()
    if not wanted.filter(title_due__lte=now).update(
        title_due=now + _RETRY_AFTER, title_tries=F("title_tries") + 1
    ):
        return
    session = SessionInfo.objects.get(pk=session_pk)
    first = session.chats.filter(is_round=1).order_by("id").first()
    if first and (title := _ask_for_title(session, first)):
        wanted.update(session_name=title, title_due=None)
    elif session.title_tries >= _TRIES:
        wanted.update(title_due=None)


@background.app.task
def name_overdue_sessions() -> None:
    overdue = SessionInfo.objects.filter(title_due__lte=timezone.now() - timedelta(minutes=1))
    for pk in overdue.values_list("pk", flat=True)[:200]:
        background.enqueue(name_session, pk)


def _ask_for_title(session: SessionInfo, chat: ChatInfo) -> str:
    caller = Caller(session.tenant_id, session.user_id)
    text = f"User: {(chat.question or '')[:1000]}\n\nAssistant: {(chat.answer or '')[:1000]}"
    try:
        agent = access_agent(caller, session.agent_id)
        title = run_errand(caller, agent, purpose="title", instruction=_INSTRUCTION, text=text)
    except (Refusal, VendorError) as error:
        logger.warning("No title for session %s: %s", session.session_id, error.message)
        return ""
    return title_from(title.strip().partition("\n")[0].strip("\"'“”「」《》*# "))
