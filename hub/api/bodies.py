"""From a request's JSON body to checked values."""

from typing import IO, Annotated, Any, TypeVar

import msgspec
from django.conf import settings
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError
from rest_framework.parsers import BaseParser

from hub.base.errors import Refusal, invalid, problems
from hub.base.ids import checked_id
from hub.base.jsonstream import nested_deeper_than

B = TypeVar("B", bound=BaseModel)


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
    if (rows if isinstance(rows, int) else len(rows)) > settings.HUB_MAX_PAGE_ROWS:
        raise ValueError(f"at most {settings.HUB_MAX_PAGE_ROWS} at a time (HUB_MAX_PAGE_ROWS)")
    return rows


PageSize = Annotated[int, Field(ge=1), AfterValidator(within_a_page)]


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: Any = None, parser_context: Any = None) -> Any:
        try:
            data = msgspec.json.decode(stream.read().removeprefix(b"\xef\xbb\xbf"))
        except RecursionError:
            raise _too_deep() from None
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise Refusal(
                400, "malformed_json", f"The body is not valid UTF-8 JSON: {error}"
            ) from None
        if nested_deeper_than(settings.HUB_MAX_JSON_DEPTH, data):
            raise _too_deep()
        return data


def checked(shape: type[B], data: Any) -> B:
    if not isinstance(data, dict):
        raise invalid("body", "must be a JSON object")
    try:
        return shape.model_validate(data)
    except ValidationError as error:
        field, reason = problems(error)[0]
        raise invalid(field or "body", reason) from None


def _too_deep() -> Refusal:
    limit = f"{settings.HUB_MAX_JSON_DEPTH} levels (HUB_MAX_JSON_DEPTH)"
    return Refusal(400, "json_too_deep", f"The body is nested deeper than {limit}.")
