"""From a request's JSON body to checked values."""

from typing import IO, Annotated, Any, TypeVar

import msgspec
from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from pydantic import AfterValidator, BaseModel, BeforeValidator, ValidationError
from rest_framework.parsers import BaseParser

from hub.base.errors import Refusal, invalid, problems
from hub.base.ids import checked_id

B = TypeVar("B", bound=BaseModel)


def _as_text(value: Any) -> Any:
    if value is None or (isinstance(value, str) and value.isspace()):
        return ""
    return str(value) if type(value) is int else value


# Null or blank means none. A whole number is taken as its digits: the demo agents are 1 to 5.
OptionalId = Annotated[str, BeforeValidator(_as_text), AfterValidator(checked_id)]


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: Any = None, parser_context: Any = None) -> Any:
        try:
            body = parser_context["request"]._request.body.removeprefix(b"\xef\xbb\xbf")
        except RequestDataTooBig:
            limit = f"{settings.DATA_UPLOAD_MAX_MEMORY_SIZE} bytes (HUB_MAX_BODY_BYTES)"
            raise Refusal(413, "body_too_large", f"The body is larger than {limit}.") from None
        try:
            data = msgspec.json.decode(body)
        except RecursionError:
            raise _too_deep() from None
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise Refusal(
                400, "malformed_json", f"The body is not valid UTF-8 JSON: {error}"
            ) from None
        _check_depth(data)
        return data


def checked(shape: type[B], data: Any) -> B:
    if not isinstance(data, dict):
        raise invalid("body", "must be a JSON object")
    try:
        return shape.model_validate(data)
    except ValidationError as error:
        field, reason = problems(error)[0]
        raise invalid(field or "body", reason) from None


def _check_depth(data: Any) -> None:
    level = [data]
    for _ in range(settings.HUB_MAX_JSON_DEPTH + 1):
        containers = [value for value in level if type(value) in (dict, list)]
        if not containers:
            return
        level = [item for c in containers for item in (c.values() if type(c) is dict else c)]
    raise _too_deep()


def _too_deep() -> Refusal:
    limit = f"{settings.HUB_MAX_JSON_DEPTH} levels (HUB_MAX_JSON_DEPTH)"
    return Refusal(400, "json_too_deep", f"The body is nested deeper than {limit}.")
