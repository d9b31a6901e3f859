from datetime import datetime
from typing import Annotated

from django.http import HttpResponse
from pydantic import BaseModel, Field
from rest_framework.request import Request

from chats.actions.erase_user import erase_user_in_batches
from chats.actions.export import user_as_json
from hub.api.bodies import Id, Variables
from hub.api.schema import documented
from hub.api.views import ApiView, download, json_response
from hub.base.http import Stream, respond_after_batches
from hub.tenants import tokens
from hub.tenants.access import access_user, user_named


class _View(ApiView):
    tag = "Users"


class NewToken(BaseModel):
    user: Id = Field(description="Your own name for the user.", examples=["user-42"])
    expires_in: Annotated[int, Field(ge=1, le=86_400, description="Seconds.")] = 3600
    agents: list[Id] = Field([], description="All that it reaches. With none, the public agents.")
    variables: Variables = Field({}, description="These win over a request's own.")
    groups: list[Id] = Field([], description="For your own steps and tools to read.")


class Token(BaseModel):
    token: str
    expires_at: datetime


class Tokens(_View):
    @documented("Make a token that is safe in a user's browser", {201: Token}, body=NewToken)
    def post(self, request: Request) -> HttpResponse:
        body = self.body(NewToken)
        user = user_named(self.caller.tenant_id, body.user)
        claims = tokens.Claims(tuple(body.agents), body.variables, tuple(body.groups))
        token, expires_at = tokens.issue(
            user, key_id=self.caller.key_id, seconds=body.expires_in, claims=claims
        )
        return json_response(Token(token=token, expires_at=expires_at), status=201)


class UserData(BaseModel):
    user: str
    created: datetime
    sessions: list[dict[str, object]]
    files: list[dict[str, object]]
    usage: list[dict[str, object]]


class ExportUser(_View):
    @documented("Export all of a user's data", UserData)
    def get(self, request: Request, name: str) -> Stream:
        user = access_user(self.caller, name)
        return download(user_as_json(user), "user.json", "application/json")


class Erased(BaseModel):
    sessions: int
    chats: int
    earlier_answers: int
    files: int
    usage_entries_anonymised: int


class OneUser(_View):
    @documented("Erase a user for good", Erased)
    def delete(self, request: Request, name: str) -> HttpResponse:
        """Usage totals remain, with no text or name. The user's tokens stop working."""
        batches = erase_user_in_batches(access_user(self.caller, name))
        return respond_after_batches(
            batches, lambda counts: json_response(Erased(**counts)), finish=True
        )
