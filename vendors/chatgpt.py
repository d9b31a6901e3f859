"""OpenAI."""

from dataclasses import replace
from typing import Any

from vendors.types import Vendor, VendorCall, without_none
from vendors.wires.chat_completions import OpenAIWire


def _parameters(call: VendorCall) -> dict[str, Any]:
    switch = {True: "medium", False: "none", None: None}[call.thinks]
    if call.options.tools and call.model.reasons == "optional":
        # On Chat Completions these models call tools only with reasoning off.
        call = replace(call, options=replace(call.options, reasoning="off"))
        switch = "none"
    return without_none(
        **call.sampling,
        max_completion_tokens=call.max_tokens,
        reasoning_effort=call.effort or switch,
    )


CHATGPT = Vendor(
    name="chatgpt",
    wire=OpenAIWire(_parameters, is_openai=True),
    default_url="https://api.openai.com/v1",
    embedding_batch=128,  # OpenAI allows 2,048 texts, but only 300,000 tokens, in one request.
    key_variable="OPENAI_API_KEY",
    url_variable="OPENAI_BASE_URL",
)
