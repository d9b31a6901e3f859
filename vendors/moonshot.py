"""Kimi, by Moonshot."""

from typing import Any

from vendors.errors import Kind
from vendors.types import Vendor, VendorCall, without_none
from vendors.wires.chat_completions import OpenAIWire
from vendors.wires.chat_messages import Json

_ERROR_PATTERNS = (
    (Kind.QUOTA, r"exceeded_current_quota_error|\bTPD\b"),  # TPD is the cap on a whole day
    (Kind.UNAVAILABLE, r"engine_overloaded_error"),
    (Kind.MODEL_NOT_FOUND, r"Not found the model"),
    (Kind.CONTEXT_OVERFLOW, r"Input token length too long|exceeded model token limit"),
)
_EFFORTS = {"low": "low", "medium": "high", "high": "high"}  # it has no medium


def _parameters(call: VendorCall) -> dict[str, Any]:
    # Every Kimi model refuses sampling values, also one that is too new for the catalogue.
    fixed_sampling = call.model.name.startswith("kimi-") and not call.model.sampling
    parameters = {} if fixed_sampling else call.sampling
    # A model has either a switch or levels of effort.
    if call.model.reasons == "optional" and call.thinks is not None:
        reasoning: dict[str, Any] = {"thinking": {"type": "enabled" if call.thinks else "disabled"}}
    else:
        reasoning = {"reasoning_effort": _EFFORTS.get(call.effort or "")}
    sent = without_none(**parameters, **reasoning, max_completion_tokens=call.max_tokens)
    if fixed_sampling or call.model.sampling == "never":
        sent |= {"presence_penalty": None, "frequency_penalty": None}
    tools = call.options.tools or []
    if isinstance(choice := call.options.tool_choice, dict):  # it cannot be told which to call
        tools = [tool for tool in tools if tool["function"]["name"] == choice["function"]["name"]]
        sent["tool_choice"] = "required"
    return sent | without_none(tools=_with_types(tools) or None)


def _with_types(schema: Any) -> Any:
    """Every property of a tool's schema must say its type, also one that is only an enum."""
    if isinstance(schema, list):
        return [_with_types(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    typed = {key: _with_types(value) for key, value in schema.items()}
    if schema.get("type") == "object" and isinstance(properties := typed.get("properties"), dict):
        for each in properties.values():
            if (
                isinstance(each, dict)
                and not {"type", "anyOf", "oneOf", "allOf", "$ref"} & each.keys()
            ):
                each["type"] = "string"
    return typed


def _calling_message(message: Json) -> Json:
    """It insists on the reasoning behind a call, and refuses empty content."""
    return without_none(
        role="assistant",
        content=message["content"] if message["content"].strip() else None,
        reasoning_content=message.get("reasoning_content", " "),
        tool_calls=message["tool_calls"],
    )


MOONSHOT = Vendor(
    name="moonshot",
    wire=OpenAIWire(_parameters, _ERROR_PATTERNS, _calling_message),
    fetches_images=False,
    embedding_batch=0,
    default_url="https://api.moonshot.cn/v1",
    key_variable="MOONSHOT_API_KEY",
)
