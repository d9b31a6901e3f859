"""From a client's session id to a session."""

from django.db.models import QuerySet

from hub.base.prepared import Prepared, arg
from hub.tenants.access import Caller, OwnedLookup
from sessions.models import SessionInfo

_sessions = OwnedLookup(SessionInfo, "session")
access_session = _sessions.access
find_session = _sessions.find
session_or_free_id = _sessions.row_or_free_id

_locked = Prepared(SessionInfo.objects.select_for_update().filter(pk=arg("pk")))


def sessions_of(caller: Caller) -> QuerySet[SessionInfo]:
    return SessionInfo.objects.filter(user=caller.user_id, status=0)


def owner_of(session: SessionInfo, *, key_id: int | None) -> Caller:
    """Return the caller for background work, whose usage counts for this user and this key."""
    return Caller(session.tenant_id, session.user_id, session.user.name, key_id)


def lock_session(pk: int) -> SessionInfo | None:
    """Every transaction that writes a session's chats takes this lock first."""
    return _locked.first(pk=pk)
