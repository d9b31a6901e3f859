"""From a request's JSON body to checked values."""

from codecs import BOM_UTF8
from collections.abc import Collection, Iterable
from functools import partial
from typing import IO, Annotated, Any, TypeVar, get_origin

import msgspec
from django.conf import settings
from django.http import QueryDict
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError
from rest_framework.parsers import BaseParser

from hub.base.errors import Refusal, invalid, problems
from hub.base.fair_share import give_way, give_way_between, measure_stall
from hub.base.ids import checked_id
from hub.base.jsonstream import has_more_values_than, nested_deeper_than

B = TypeVar("B", bound=BaseModel)
_PIECE_BYTES = 2**17


def _as_text(value: Any) -> Any:
    if value is None or (isinstance(value, str) and value.isspace()):
        return ""
    return str(value) if type(value) is int else value


# Null or blank means none. A whole number is taken as its digits: the demo agents are 1 to 5.
OptionalId = Annotated[str, BeforeValidator(_as_text), AfterValidator(checked_id)]


Id = Annotated[str, Field(min_length=1), BeforeValidator(_as_text), AfterValidator(checked_id)]


Variables = Annotated[
    dict[str, Annotated[str, BeforeValidator(lambda v: str(v) if type(v) in (int, float) else v)]],
    Field(description="Values for the `{{variables}}` that the agent declares."),
]


def within_a_page(rows: Any) -> Any:
    count = rows if isinstance(rows, int) else len(rows)
    if count > settings.HUB_MAX_PAGE_ROWS:
        raise ValueError(f"at most {settings.HUB_MAX_PAGE_ROWS} at a time (HUB_MAX_PAGE_ROWS)")
    return rows


PageSize = Annotated[int, Field(ge=1), AfterValidator(within_a_page)]


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: Any = None, parser_context: Any = None) -> Any:
        max_values = settings.HUB_TOKEN_MAX_JSON_VALUES
        body = bytearray()
        for piece in give_way_between(iter(partial(stream.read, _PIECE_BYTES), b"")):
            body += piece
        if body.startswith(BOM_UTF8):
            del body[: len(BOM_UTF8)]
        if parser_context["view"].caller.is_stranger and has_more_values_than(max_values, body):
            limit = f"{max_values} values (HUB_TOKEN_MAX_JSON_VALUES)"
            raise Refusal(413, "body_too_large", f"The body's JSON holds more than {limit}.")
        try:
            with measure_stall():
                data = msgspec.json.decode(body)
        except RecursionError:
            raise _too_deep() from None
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise Refusal(
                400, "malformed_json", f"The body is not valid UTF-8 JSON: {error}"
            ) from None
        if nested_deeper_than(settings.HUB_MAX_JSON_DEPTH, data):
            raise _too_deep()
        return data


def checked(schema: type[B], data: Any, *, refuse_unknown: bool = False) -> B:
    if not isinstance(data, dict):
        raise invalid("body", "must be a JSON object")
    give_way()
    try:
        return schema.model_validate(data, extra="forbid" if refuse_unknown else None)
    except ValidationError as error:
        if refuse_unknown:
            # An error about a misspelt field helps more than one about the missing field.
            refuse_unknown_fields(data, schema.model_fields)
        field, reason = problems(error)[0]
        raise invalid(field or "body", reason) from None


def checked_query(schema: type[B], query: QueryDict) -> B:
    """A list may be given by repeating its name. Any other field has one value."""
    values_by_name = {}
    for name, values in query.lists():
        field = schema.model_fields.get(name)
        if field and get_origin(field.annotation) is list:
            values_by_name[name] = ",".join(filter(None, values))
        elif field and len(set(values)) > 1:
            raise invalid(name, "is given more than once")
        else:
            values_by_name[name] = values[0]
    return checked(schema, values_by_name)


def refuse_unknown_fields(names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            known_names = ", ".join(known) or "none"
            raise invalid(name[:100], f"there is no such field. This route takes {known_names}")


def _too_deep() -> Refusal:
    limit = f"{settings.HUB_MAX_JSON_DEPTH} levels (HUB_MAX_JSON_DEPTH)"
    return Refusal(400, "json_too_deep", f"The body is nested deeper than {limit}.")
