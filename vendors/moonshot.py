"""Kimi, by Moonshot."""

from typing import Any

from vendors.errors import Kind
from vendors.openai_wire import OpenAIWire
from vendors.types import Call, Vendor, without_none

_SIGNS = (
    (Kind.QUOTA, r"exceeded_current_quota_error|\bTPD\b"),  # TPD is the cap on a whole day
    (Kind.UNAVAILABLE, r"engine_overloaded_error"),
    (Kind.MODEL_NOT_FOUND, r"Not found the model"),
    (Kind.CONTEXT_OVERFLOW, r"Input token length too long|exceeded model token limit"),
)
_EFFORTS = {"low": "low", "medium": "high", "high": "high"}  # it has no medium


def _parameters(call: Call) -> dict[str, Any]:
    # Every Kimi model refuses sampling values, also one that is too new for the catalogue.
    fixed_sampling = call.model.name.startswith("kimi-") and not call.model.sampling
    parameters = {} if fixed_sampling else call.sampling
    # A model has either a switch or levels of effort.
    if call.model.reasons == "optional" and call.thinks is not None:
        reasoning: dict[str, Any] = {"thinking": {"type": "enabled" if call.thinks else "disabled"}}
    else:
        reasoning = {"reasoning_effort": _EFFORTS.get(call.effort or "")}
    return without_none(**parameters, **reasoning, max_completion_tokens=call.max_tokens)


MOONSHOT = Vendor(
    name="moonshot",
    stream=OpenAIWire(_parameters, _SIGNS),
    default_url="https://api.moonshot.cn/v1",
    key_variable="MOONSHOT_API_KEY",
)
