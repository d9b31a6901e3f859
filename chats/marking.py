from django.db.models import QuerySet
from django.utils import timezone

from chats.models import ChatHisInfo, ChatInfo
from hub.base.models import Status


def mark_deleted(chats: QuerySet[ChatInfo]) -> int:
    """With their earlier answers. The caller holds the session's lock, and tells `history`."""
    now, chats = timezone.now(), chats.filter(status=Status.NORMAL)
    ChatHisInfo.objects.filter(chat_ref__in=chats).update(status=Status.DELETED, updated=now)
    return chats.update(status=Status.DELETED, updated=now, deleted_at=now)
