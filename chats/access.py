"""From a client's chat id to a chat."""

from chats.models import ChatHisInfo, ChatInfo
from hub.tenants.access import Owned

_chats = Owned(ChatInfo, "chat")
access_chat = _chats.access
chat_or_free_id = _chats.row_or_free_id
access_earlier_answer = Owned(ChatHisInfo, "chat_his").access
