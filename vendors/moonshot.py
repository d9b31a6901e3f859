"""Kimi, by Moonshot."""

from typing import Any

from vendors.errors import Kind
from vendors.types import Vendor, VendorCall, without_none
from vendors.wires.chat_completions import OpenAIWire
from vendors.wires.chat_messages import Json

_ERROR_PATTERNS = (
    (Kind.QUOTA, r"exceeded_current_quota_error|\bTPD\b"),  # TPD is the limit on tokens per day.
    (Kind.UNAVAILABLE, r"engine_overloaded_error"),
    (Kind.MODEL_NOT_FOUND, r"Not found the model"),
    (Kind.CONTEXT_OVERFLOW, r"Input token length too long|exceeded model token limit"),
)
_EFFORTS = {"low": "low", "medium": "high", "high": "high"}  # Moonshot has no "medium".
_TYPE_KEYWORDS = frozenset({"type", "anyOf", "oneOf", "allOf", "$ref"})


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
    choice = call.options.tool_choice
    if isinstance(choice, dict):
        # Moonshot cannot be told which tool to call, so it is offered only that one.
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
    properties = typed.get("properties")
    if schema.get("type") == "object" and isinstance(properties, dict):
        for each in properties.values():
            if isinstance(each, dict) and _TYPE_KEYWORDS.isdisjoint(each):
                each["type"] = "string"
    return typed


def _adapt_tool_call_message(message: Json) -> Json:
    """Moonshot requires the reasoning behind a tool call, and refuses empty content."""
    return without_none(
        role="assistant",
        content=message["content"] if message["content"].strip() else None,
        reasoning_content=message.get("reasoning_content", " "),
        tool_calls=message["tool_calls"],
    )


MOONSHOT = Vendor(
    name="moonshot",
    wire=OpenAIWire(_parameters, _ERROR_PATTERNS, _adapt_tool_call_message),
    fetches_images=False,
    embedding_batch=0,
    default_url="https://api.moonshot.cn/v1",
    key_variable="MOONSHOT_API_KEY",
)
