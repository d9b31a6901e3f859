"""A chat's answers: the current one in chat_info, and the earlier ones in chat_his_info."""

from typing import Any

from django.utils import timezone

from chats.models import ACTIVE, ChatHisInfo, ChatInfo
from chats.store import rounds
from chats.store.outcome import Outcome, outcome_in
from chats.store.parts import parts_of_runs
from hub.base import prepared
from hub.base.database import atomically
from hub.base.errors import Refusal, not_found
from sessions.access import lock_session

_UNRATED: dict[str, Any] = {"rating": "", "comment": "", "rated_at": None}
# These columns make one version.
_VERSION = (
    "question",
    "answer",
    "request_content",
    "response_content",
    "flat_content",
    "inputs",
    "state",
    "version",
    "run_id",
    *_UNRATED,
)


def versions_of(chat: ChatInfo) -> list[Outcome]:
    """Return all of the chat's answers, oldest first."""
    earlier = chat.earlier.exclude(version=chat.version).select_related("run__usage")
    answers = sorted([*earlier, chat], key=lambda each: each.version)
    loaded = parts_of_runs(each.run for each in answers)
    return [outcome_in(each, chat, loaded) for each in answers]


def replace_answer(chat: ChatInfo, **version: Any) -> None:
    """Move the current answer to chat_his_info. The caller holds the session's lock."""
    copied_columns = ("tenant_id", "user_id", "session_id", "chat_id", "status", *_VERSION)
    prepared.insert(
        ChatHisInfo(chat_ref=chat, **{name: getattr(chat, name) for name in copied_columns})
    )
    prepared.update(chat, **_UNRATED | version, updated=timezone.now())


def restore(chat: ChatInfo, version: int) -> ChatInfo:
    """Make an earlier answer current. It changes places with the current one, so none is lost."""

    def swap() -> ChatInfo:
        session = lock_session(chat.session_ref_id)
        current = ChatInfo.objects.filter(pk=chat.pk, status=0).first()
        if session is None or current is None:
            raise not_found("chat")
        if current.runs.filter(state__in=ACTIVE).exists():
            raise busy_with(current.chat_id)
        if version == current.version:
            return current
        if (earlier := current.earlier.filter(version=version).first()) is None:
            raise not_found("version")
        columns = {name: getattr(earlier, name) for name in _VERSION}
        replace_answer(current, **columns, last_run_id=earlier.run_id)
        earlier.delete()
        rounds.changed(session, current)
        return current

    return atomically(swap)


def rate(chat: ChatInfo, *, rating: str, comment: str) -> None:
    """Feedback is for one version, and moves with it."""

    def write() -> None:
        lock_session(chat.session_ref_id)
        feedback = {
            "rating": rating,
            "comment": comment,
            "rated_at": timezone.now() if rating else None,
        }
        for rows in (ChatInfo.objects.filter(pk=chat.pk), chat.earlier.all()):
            rows.filter(version=chat.version).update(**feedback)

    atomically(write)


def busy_with(chat_id: str) -> Refusal:
    message = f"Chat {chat_id} of this session is still being answered, or waits for approval."
    return Refusal(409, "session_busy", message, chat=chat_id)
