"""OpenAI."""

from typing import Any

from vendors.openai_wire import OpenAIWire
from vendors.types import Call, Vendor, without_none


def _parameters(call: Call) -> dict[str, Any]:
    switch = {True: "medium", False: "none", None: None}[call.thinks]
    return without_none(
        **call.sampling,
        max_completion_tokens=call.max_tokens,
        reasoning_effort=call.effort or switch,
    )


CHATGPT = Vendor(
    name="chatgpt",
    stream=OpenAIWire(_parameters, is_openai=True),
    default_url="https://api.openai.com/v1",
    key_variable="OPENAI_API_KEY",
    url_variable="OPENAI_BASE_URL",
)
