"""Errors in OpenAI's format, and the parameters that Chat Completions and Responses share."""

from typing import Annotated, Any, ClassVar, Literal
from urllib.parse import quote

from django.http import HttpResponse
from django.http.response import HttpResponseBase
from pydantic import BaseModel, Field, model_validator

from agents.access import access_agent
from chats.actions.assign_user import acting_caller
from chats.runtime.turns import TurnHandle
from chats.store.outcome import Outcome
from hub.api.bodies import Id, Variables
from hub.api.views import UserView, json_response
from hub.base.errors import Refusal, invalid
from hub.base.fair_share import give_way_between
from hub.base.jsonstream import why_not_storable

Json = dict[str, Any]
Metadata = Annotated[
    dict[Annotated[str, Field(max_length=64)], Annotated[str, Field(max_length=512)]],
    Field(max_length=16),
]
Effort = Literal["none", "low", "medium", "high"]

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_CODES = {
    "agent_not_found": "model_not_found",
    "context_overflow": "context_length_exceeded",
    "quota": "insufficient_quota",
}
# The vendor's refusal of the hub's key is not the caller's 401, so it is among the 502s.
_STATUSES = {
    "bad_request": 400,
    "content_filter": 400,
    "context_overflow": 400,
    "file_damaged": 400,
    "file_too_large": 400,
    "file_unsupported": 400,
    "invalid_request": 400,
    "approval_required": 409,
    "storage_full": 413,
    "quota": 429,
    "rate_limit": 429,
    "internal_error": 500,
    "timeout": 504,
    "storage_unavailable": 507,
}
# The SDK sends a request again after any 409 or 5xx, and these would only be refused again.
_PERMANENT_CODES = ("not_configured", "already_decided", "not_waiting")


class OpenAIProblem(BaseModel):
    message: str
    type: str
    param: str | None
    code: str
    chat: str | None = Field(None, description="The chat that is waiting or still running.")


class OpenAIError(BaseModel):
    error: OpenAIProblem


def error_json(refusal: Refusal) -> Json:
    default_kind = "server_error" if refusal.status >= 500 else "invalid_request_error"
    kind = _TYPES.get(refusal.status, default_kind)
    error = {
        "message": refusal.message,
        "type": kind,
        "param": refusal.details.get("field"),
        "code": _CODES.get(refusal.code, refusal.code),
    }
    if "chat" in refusal.details:
        error["chat"] = refusal.details["chat"]
    return {"error": error}


def failure_of(outcome: Outcome) -> Refusal:
    error = outcome.why_incomplete
    return Refusal(_STATUSES.get(error["code"], 502), **error)


def failed_response(outcome: Outcome) -> HttpResponse:
    """The SDK would send the request again, with no idempotency key, and so ask twice."""
    failure = failure_of(outcome)
    response = json_response(error_json(failure), status=failure.status)
    response["x-should-retry"] = "false"
    return response


def with_ids(response: HttpResponseBase, turn: TurnHandle) -> HttpResponseBase:
    """Add the ids by which the other protocols know the turn."""
    response["X-Chat-Id"] = quote(turn.known.chat.chat_id, safe=":@")
    response["X-Session-Id"] = quote(turn.known.chat.session_id, safe=":@")
    return response


def unsupported(name: str, why: str = "is not supported") -> Refusal:
    return Refusal(400, "unsupported_parameter", f"{name}: this {why}.", field=name)


class View(UserView):
    tag = "OpenAI"
    error_schema = OpenAIError

    def act_in(self, session_id: str, *, user: str = "") -> None:
        """From here on, a key with no X-User is the user of the body or of the session."""
        acting: Any = acting_caller(self.caller, session_id=session_id, user_name=user)
        self.request.user = acting

    def act_for(self, body: "ModelRequest", session_id: str) -> None:
        if body.user and session_id:
            # A session must not pass to another user for a question to an agent that does not
            # exist.
            access_agent(self.caller, body.model)
        self.act_in(session_id, user=body.user)

    def error_body(self, refusal: Refusal) -> Any:
        return error_json(refusal)

    def handle_exception(self, exc: Exception) -> Any:
        response = super().handle_exception(exc)
        is_permanent = getattr(exc, "code", "") in _PERMANENT_CODES
        is_long_wait = int(response.get("Retry-After", 0)) > 60
        # When the database fails, the question may have been committed all the same.
        may_be_committed = response.status_code >= 500 and not isinstance(exc, Refusal)
        if is_permanent or is_long_wait or may_be_committed:
            response["x-should-retry"] = "false"
        return response


class Strict(BaseModel):
    """Refuses by name what it does not know, unless that is null or asks for nothing."""

    harmless_values: ClassVar[dict[str, tuple[Any, ...]]] = {}

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_fields(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        fields = {name: value for name, value in fields.items() if value is not None}
        for name in fields.keys() - cls.model_fields.keys():
            if fields[name] not in cls.harmless_values.get(name, ()):
                raise unsupported(name)
        return fields


class ModelRequest(Strict):
    model: Id = Field(description="An agent's id.", examples=["echo"])
    stream: bool = False
    store: bool = Field(True, description="If false, the turn is counted and no text is kept.")
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    top_p: Annotated[float, Field(ge=0, le=1)] | None = None
    tools: list[Json] = []
    tool_choice: Literal["auto", "none", "required"] | Json = "auto"
    parallel_tool_calls: bool = True
    metadata: Metadata = {}
    user: str = Field("", description="With a key and no X-User, whose turn it is.")
    variables: Variables = {}

    def functions(self) -> list[Json]:
        """The tools that the caller runs itself."""
        return self.tools

    def options(self, **others: Any) -> Json:
        """Return only the options that differ from OpenAI's defaults, as each is sent or refused."""
        choice = self.tool_choice
        functions = self.functions()
        if self.tools and (problem := why_not_storable([self.tools, choice])):
            raise invalid("tools", problem)
        if isinstance(choice, dict):
            choice = {
                "type": "function",
                "function": {"name": _function(choice, "tool_choice")["name"]},
            }
        if choice not in ("auto", "none") and not functions:
            raise unsupported("tool_choice", "needs tools of type function")
        options = {"temperature": self.temperature, "top_p": self.top_p, **others}
        options["tool_choice"] = None if choice == "auto" else choice
        if functions:
            options |= {
                "tools": [
                    {"type": "function", "function": _function(tool, "tools")}
                    for tool in give_way_between(functions)
                ],
                "parallel_tool_calls": None if self.parallel_tool_calls else False,
            }
        return {name: value for name, value in options.items() if value is not None}


def reasoning_of(effort: Effort | None) -> str | None:
    return "off" if effort == "none" else effort


def response_format_of(requested: Json | None, field: str) -> Json | None:
    """Convert either API's response format to that of Chat Completions."""
    if requested is None:
        return None
    kind = requested.get("type")
    if kind == "text":
        return None
    if kind == "json_object":
        return {"type": kind}
    schema = requested.get(
        "json_schema", {name: value for name, value in requested.items() if name != "type"}
    )
    if (
        kind != "json_schema"
        or not isinstance(schema, dict)
        or not isinstance(schema.get("schema"), dict)
    ):
        raise unsupported(field, "must be of type text, json_object, or json_schema with a schema")
    return {"type": kind, "json_schema": schema}


def _function(tool: Json, field: str) -> Json:
    """Chat Completions nests a function's fields, and Responses does not."""
    function = tool.get(
        "function", {k: v for k, v in tool.items() if k != "type" and v is not None}
    )
    if (
        tool.get("type") != "function"
        or not isinstance(function, dict)
        or not isinstance(function.get("name"), str)
    ):
        raise unsupported(field, "takes only functions, each with a name")
    return function
