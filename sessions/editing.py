from django.db import IntegrityError

from hub.base.errors import Refusal
from hub.base.ids import new_id
from hub.tenants.access import Caller
from sessions.models import SessionInfo


def unsaved_session(caller: Caller, session_id: str) -> SessionInfo:
    return SessionInfo(
        tenant_id=caller.tenant_id,
        user_id=caller.user_id,
        session_id=session_id or new_id(),
        user_named_in_body=caller.is_named_in_body or None,
    )


def create_session(
    caller: Caller, *, session_id: str = "", agent_id: str = "", name: str | None = None
) -> SessionInfo:
    session = unsaved_session(caller, session_id)
    session.agent_id = agent_id
    session.session_name = name
    session.named_by_person = name is not None
    try:
        session.save(force_insert=True)
    except IntegrityError:
        raise id_taken() from None
    return session


def id_taken() -> Refusal:
    return Refusal(409, "session_id_taken", "This session id is taken. Use another, or send none.")


def edit_session(
    session: SessionInfo,
    *,
    name: str | None = None,
    pinned: bool | None = None,
    archived: bool | None = None,
) -> None:
    """Change the fields that are not None. This does not count as activity in the session."""
    changes: dict[str, str | bool] = {}
    if name is not None:  # A model's title never replaces a name that a person gave.
        changes |= {"session_name": name, "named_by_person": True}
    if pinned is not None:
        changes["pinned"] = pinned
    if archived is not None:
        changes["archived"] = archived
    if changes and SessionInfo.objects.filter(pk=session.pk).update(**changes):
        for field, value in changes.items():
            setattr(session, field, value)
