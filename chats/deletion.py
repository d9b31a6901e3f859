"""Deletes are soft, and reach all that hangs from what is deleted."""

from django.db.models import QuerySet
from django.utils import timezone

from chats.models import ChatHisInfo, ChatInfo
from hub.base import prepared
from hub.base.database import atomically
from hub.base.models import Status
from sessions.models import SessionInfo, new_revision


def delete_session(session: SessionInfo) -> int:
    """Returns how many chats went with it."""

    def delete() -> int:
        prepared.update(
            session, status=Status.DELETED, revision=new_revision(), updated=timezone.now()
        )
        return _delete(session.chats.all())

    return atomically(delete)


def _delete(chats: QuerySet[ChatInfo]) -> int:
    deleted = {"status": Status.DELETED, "updated": timezone.now()}
    chats = chats.filter(status=Status.NORMAL)
    ChatHisInfo.objects.filter(chat_ref__in=chats).update(**deleted)
    return chats.update(**deleted)
