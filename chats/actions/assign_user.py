"""Whose conversation it is, when a key names its user in OpenAI's `user` field.

OpenAI's API has that field only where a question is asked. The calls that make, read, stop and
delete a conversation name nobody, and must reach it all the same.
"""

from dataclasses import replace

from chats.models import Attachment, ChatHisInfo, ChatInfo, Run
from hub.base.database import atomically, update_row
from hub.base.errors import invalid
from hub.base.ids import id_problem
from hub.tenants.access import Caller, user_named
from hub.tenants.models import User
from sessions.access import lock_session
from sessions.models import SessionInfo


def names_nobody(caller: Caller) -> bool:
    return not (caller.is_stranger or caller.user_name)


def acting_caller(caller: Caller, *, session_id: str, user_name: str = "") -> Caller:
    """Return the caller as the user whom the request names, or who was named for the session.

    A session of the tenant's default user becomes the named user's, so that erasure finds it.
    """
    if not names_nobody(caller):
        return caller
    sessions = SessionInfo.objects.filter(tenant=caller.tenant_id, session_id=session_id, alive=1)
    session = sessions.first() if session_id else None
    if not user_name:
        return _as_user(caller, session.user) if session and session.user_named_in_body else caller
    if problem := id_problem(user_name):
        raise invalid("user", problem)
    user = user_named(caller.tenant_id, user_name)
    if session and session.user_id == caller.user_id:
        atomically(_transfer_session, session, user)
    return _as_user(caller, user)


def _as_user(caller: Caller, user: User) -> Caller:
    return replace(caller, user_id=user.pk, user_name=user.name, is_named_in_body=True)


def _transfer_session(session: SessionInfo, user: User) -> None:
    locked = lock_session(session.pk)
    if locked is None or locked.user_id != session.user_id:
        return
    update_row(locked, user_id=user.pk, user_named_in_body=True, **locked.next_revisions(None))
    elsewhere = ChatInfo.objects.filter(user=session.user_id).exclude(session_ref=session)
    files = Attachment.objects.filter(chats__session_ref=session).exclude(chats__in=elsewhere)
    Attachment.objects.filter(pk__in=list(files.values_list("pk", flat=True))).update(user=user)
    chats = ChatInfo.objects.filter(session_ref=session)
    ChatHisInfo.objects.filter(chat_ref__in=chats).update(user=user)
    Run.objects.filter(chat_ref__in=chats).update(user_id=user.pk)
    chats.update(user=user)
