"""The rounds that a turn is given."""

from django.db.models import Q

from agents.prompt import Round
from chats.models import ChatInfo, State
from hub.base.prepared import Prepared, arg
from sessions.models import SessionInfo

_END = 2**63 - 1
_COUNTS = Q(state=State.COMPLETED) | Q(state=State.STOPPED) & ~Q(answer="")
_last_rounds = Prepared(
    ChatInfo.objects.filter(
        _COUNTS, session_ref=arg("session"), node_id=arg("node"), status=0, id__lt=arg("before")
    )
    .order_by("-id")
    .values_list("question", "answer", "chat_id")
)


def rounds_before(chat: ChatInfo, session: SessionInfo, count: int) -> list[Round]:
    """Oldest first. A chat that is not saved yet comes after all others."""
    if session.pk is None or not count:
        return []
    rows = _last_rounds.all(count, session=session.pk, node=chat.node_id, before=chat.pk or _END)
    return [
        Round(question or "", answer or "", chat_id) for question, answer, chat_id in rows[::-1]
    ]
