"""From a client's chat id to a chat."""

from django.db.models import QuerySet

from chats.models import ChatHisInfo, ChatInfo
from hub.tenants.access import Caller, OwnedLookup

_chats = OwnedLookup(ChatInfo, "chat")
access_chat = _chats.access
find_chat = _chats.find
chat_or_free_id = _chats.row_or_free_id
access_earlier_answer = OwnedLookup(ChatHisInfo, "chat_his").access


def rounds_of(caller: Caller) -> QuerySet[ChatInfo]:
    return ChatInfo.objects.filter(user=caller.user_id, is_round=1)
