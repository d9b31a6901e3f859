"""The OpenAPI schema, made from the same models that check requests and build responses."""

import re
from collections.abc import Callable
from functools import cache
from inspect import cleandoc
from typing import Any, NamedTuple, TypeVar

from django.http import HttpRequest, HttpResponse
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema
from pydantic import BaseModel

from hub.api.views import json_response

F = TypeVar("F", bound=Callable[..., Any])

EVENTS = (200, "text/event-stream")
IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key", location="header", description="The same key gives the same turn."
)
_USER = OpenApiParameter(
    "X-User", location="header", description="With an API key: which of your users it acts as."
)


class ServerSentEvent(BaseModel):
    id: str = ""
    event: str = ""
    data: str


class RouteInputs(NamedTuple):
    """The body and query that a route reads. It refuses a field that is in neither."""

    body: Any
    query: type[BaseModel] | None


def documented(
    summary: str,
    returns: Any,
    *,
    body: Any = None,
    query: type[BaseModel] | None = None,
    headers: tuple[OpenApiParameter, ...] = (),
) -> Callable[[F], F]:
    """Describe a route. `returns` is the schema of a 200, or a dict of schemas by status."""
    responses = returns if isinstance(returns, dict) else {200: returns}
    parameters = [*headers, _USER, *(_query_parameters(query) if query else ())]
    describe = extend_schema(
        summary=summary, request=body, responses=responses, parameters=parameters
    )

    def decorate(method: F) -> F:
        method.route_inputs = RouteInputs(body, query)  # type: ignore[attr-defined]
        return describe(method)

    return decorate


def _query_parameters(query: type[BaseModel]) -> list[OpenApiParameter]:
    json_schema = query.model_json_schema()
    return [
        OpenApiParameter(
            name,
            field.get("anyOf", [field])[0],  # A query cannot hold a null.
            required=name in json_schema.get("required", ()),
            description=field.get("description", ""),
        )
        for name, field in json_schema["properties"].items()
    ]


class Schema(AutoSchema):
    """Adds what follows from a view's class: its protocol, its errors, and who may call it."""

    view: Any
    _get_response_for_code: Any

    def get_tags(self) -> list[str]:
        return [self.view.tag]

    def _is_list_view(self, serializer: Any = None) -> bool:
        return getattr(serializer, "many", False)  # The default would guess from the path.

    def get_operation_id(self) -> str:
        return "_".join([self.method.lower(), *re.findall(r"\w+", self.path)])

    def get_description(self) -> str:  # type: ignore[override]
        method = getattr(self.view, self.method.lower())
        description = cleandoc(method.__doc__ or "")
        if self.method not in self.view.open_to_tokens:
            description += "\n\nNeeds an API key."
        return description.strip()

    def _get_response_bodies(self, direction: Any = "response") -> Any:
        error = OpenApiResponse(self.view.error_schema, "Refused. The message names the cause.")
        errors = {status: self._get_response_for_code(error, status) for status in ("4XX", "5XX")}
        return super()._get_response_bodies(direction) | errors


class _Bearer(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "hub.api.auth.KeyAuthentication"
    name = "bearer"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "An API key or a user token."}


def schema(request: HttpRequest) -> HttpResponse:
    return json_response(_generated())


@cache
def _generated() -> Any:
    generator: Any = SchemaGenerator
    return generator(urlconf="hub.api.urls").get_schema(public=True)
