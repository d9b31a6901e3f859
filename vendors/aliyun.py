"""Qwen, on Aliyun Model Studio's compatible mode."""

from typing import Any

from vendors.errors import Kind
from vendors.types import Vendor, VendorCall, without_none
from vendors.wires.chat_completions import OpenAIWire

_ERROR_PATTERNS = (
    (Kind.QUOTA, r"Free allocated quota|CommodityNotPurchased|BillOverdue|FreeTierOnly|Arrearage"),
    # Here `insufficient_quota` is a limit on tokens a minute, not OpenAI's billing error.
    (Kind.RATE_LIMIT, r"Throttling|limit_requests|limit_burst_rate|insufficient_quota"),
    (Kind.CONTENT_FILTER, r"data_?inspection_?failed"),
    (Kind.CONTEXT_OVERFLOW, r"Range of input length should be"),
    (Kind.MODEL_NOT_FOUND, r"model_not_supported"),
)


def _parameters(call: VendorCall) -> dict[str, Any]:
    sampling = call.sampling
    # Aliyun refuses a temperature of exactly 2 and a top_p of exactly 0.
    if sampling.get("temperature") == 2:
        sampling["temperature"] = 1.99
    if sampling.get("top_p") == 0:
        sampling["top_p"] = 0.01
    # The default differs from model to model, so a model that has the switch always gets it.
    thinks = bool(call.thinks) if call.model.reasons == "optional" else call.thinks
    if thinks and (call.options.response_format or call.options.tool_choice not in (None, "none")):
        thinks = False  # Aliyun refuses these options while the model reasons.
    return without_none(**sampling, max_completion_tokens=call.max_tokens, enable_thinking=thinks)


ALIYUN = Vendor(
    name="aliyun",
    wire=OpenAIWire(_parameters, _ERROR_PATTERNS),
    default_url="https://dashscope.aliyuncs.com/compatible-mode/v1",
    key_variable="DASHSCOPE_API_KEY",
)
