"""A session as JSON."""

from datetime import datetime

from pydantic import BaseModel, Field

from sessions.models import SessionInfo


class Session(BaseModel):
    id: str
    name: str | None = Field(examples=["What do foxes eat?"])
    agent: str | None = Field(description="The one last asked.")
    pinned: bool
    archived: bool
    created: datetime
    updated: datetime = Field(description="When it was last active.")


def session_json(session: SessionInfo) -> Session:
    return Session(
        id=session.session_id,
        name=session.session_name,
        agent=session.agent_id or None,
        pinned=session.pinned,
        archived=session.archived,
        created=session.created,
        updated=session.updated,
    )
