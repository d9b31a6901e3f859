"""Any other endpoint that speaks Chat Completions: DeepSeek, Gemini, Anthropic, vLLM."""

from typing import Any

from vendors.types import Vendor, VendorCall, without_none
from vendors.wires.chat_completions import OpenAIWire


def _parameters(call: VendorCall) -> dict[str, Any]:
    # `max_tokens` is the spelling that all of them know.
    return without_none(**call.sampling, max_tokens=call.max_tokens, reasoning_effort=call.effort)


def compatible_vendor(name: str) -> Vendor:
    # A vendor that sends reasoning with a tool call, as DeepSeek does, wants it back unchanged.
    return Vendor(
        name=name, wire=OpenAIWire(_parameters, adapt_tool_call_message=dict), needs_key=False
    )
