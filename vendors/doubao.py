"""Doubao, on Volcengine Ark."""

from typing import Any

from vendors.errors import Kind
from vendors.types import Vendor, VendorCall, without_none
from vendors.wires.chat_completions import OpenAIWire

_ERROR_PATTERNS = (
    (Kind.MODEL_NOT_FOUND, r"InvalidEndpointOrModel\.NotFound|ModelNotOpen"),
    (Kind.RATE_LIMIT, r"RateLimitExceeded|RequestBurstTooFast"),
    (Kind.QUOTA, r"SetLimitExceeded|QuotaExceeded|AccountOverdueError"),
    (Kind.UNAVAILABLE, r"ServerOverloaded|InternalServiceError"),
    (Kind.CONTENT_FILTER, r"SensitiveContentDetected|RiskDetection"),
    (Kind.CONTEXT_OVERFLOW, r"exceed max message tokens|OutofContextError"),
)


def _parameters(call: VendorCall) -> dict[str, Any]:
    switch = {True: {"type": "enabled"}, False: {"type": "disabled"}, None: None}[call.thinks]
    return without_none(
        **call.sampling,
        max_completion_tokens=call.max_tokens,
        thinking=switch,
        reasoning_effort=call.effort,
    )


# A call goes back unchanged, with its reasoning, which is signed.
DOUBAO = Vendor(
    name="doubao",
    wire=OpenAIWire(_parameters, _ERROR_PATTERNS, adapt_tool_call_message=dict),
    default_url="https://ark.cn-beijing.volces.com/api/v3",
    key_variable="ARK_API_KEY",
)
