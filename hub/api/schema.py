"""The OpenAPI schema, made from the same shapes that check requests and build responses."""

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
    """The shapes that a route reads, by which it refuses a field that it does not know."""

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
    """`returns` is the shape of a 200, or shapes by status."""
    responses = returns if isinstance(returns, dict) else {200: returns}
    parameters = [*headers, _USER, *(_query_parameters(query) if query else ())]
    describe = extend_schema(
        summary=summary, request=body, responses=responses, parameters=parameters
    )

    def decorate(method: F) -> F:
        method.takes = RouteInputs(body, query)  # type: ignore[attr-defined]
        return describe(method)

    return decorate


def _query_parameters(query: type[BaseModel]) -> list[OpenApiParameter]:
    shape = query.model_json_schema()
    return [
        OpenApiParameter(
            name,
            field.get("anyOf", [field])[0],  # a query has no null
            required=name in shape.get("required", ()),
            description=field.get("description", ""),
        )
        for name, field in shape["properties"].items()
    ]


class Schema(AutoSchema):
    """Adds what follows from a view's class: its protocol, its errors, and who may call it."""

    view: Any
    _get_response_for_code: Any

    def get_tags(self) -> list[str]:
        return [self.view.tag]

    def _is_list_view(self, serializer: Any = None) -> bool:
        return getattr(serializer, "many", False)  # and not a guess from the path

    def get_operation_id(self) -> str:
        return "_".join([self.method.lower(), *re.findall(r"\w+", self.path)])

    def get_description(self) -> str:  # type: ignore[override]
        method = getattr(self.view, self.method.lower())
        needs_key = self.method not in self.view.open_to_tokens
        return f"{cleandoc(method.__doc__ or '')}\n\n{'Needs an API key.' * needs_key}".strip()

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
