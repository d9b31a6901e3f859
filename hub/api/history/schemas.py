"""The history service's responses, for the schema."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, create_model

from hub.api.views import Problem


class HistoryError(BaseModel):
    code: int
    message: str
    error: Problem


class ListedRound(BaseModel):
    id: str
    sessionId: str
    nodeId: str
    user: str | None
    assistant: str | None
    remark: str | None
    creator: str
    createdAt: datetime


def _success(name: str, **fields: Any) -> type[BaseModel]:
    data = create_model(f"{name}Data", **fields)
    return create_model(name, code=Literal[0], message=Literal["OK"], data=data)


Written = _success("Written", id=str)
Messages = _success("Messages", messages=list[dict[str, Any]])
Rounds = _success("Rounds", list=list[ListedRound], total=int)
Deleted = _success("Deleted", deleted=int)
