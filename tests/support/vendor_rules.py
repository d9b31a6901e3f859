"""What each real vendor refuses, so that the fake one refuses it too."""

MODELS = {
    "chatgpt": {"gpt-6-luna", "gpt-6-astra"},
    "doubao": {"doubao-seed-2-1-lite-260915"},
    "aliyun": {"qwen-max", "qwen3.7-plus"},
    "moonshot": {"kimi-k3", "kimi-k9"},
    "ollama": {"llama3:8b", "qwen3:4b"},
}


EMBEDDING_BATCH = {"chatgpt": 2048, "doubao": 10, "aliyun": 10, "ollama": 10**6}


def key_of(vendor):
    return f"sk-{vendor}-secret"


def refusal(vendor, headers, body):
    """A status and a body, or None if the vendor would answer."""
    if vendor != "ollama" and not headers.get("Authorization", "").startswith(
        f"Bearer {key_of(vendor)}"
    ):
        sent = headers.get("Authorization", "").removeprefix("Bearer ")
        return 401, error(f"Incorrect API key provided: {sent}", code="invalid_api_key")
    model = body["model"]
    if model not in MODELS.get(vendor, ()) and not model.startswith("test"):
        return 404, _no_such_model(vendor, model)
    if complaint := next(_complaints(vendor, body), None):
        return 400, {"error": complaint} if vendor == "ollama" else error(complaint)
    return None


def error(message, *, code=None, type="invalid_request_error"):
    return {"error": {"message": message, "type": type, "code": code}}


def _no_such_model(vendor, model):
    return {
        "doubao": error(f"{model} is not there", code="InvalidEndpointOrModel.NotFound"),
        "moonshot": error(f"Not found the model {model}", type="resource_not_found_error"),
        "ollama": {"error": f"model '{model}' not found"},
    }.get(vendor, error(f"The model `{model}` does not exist", code="model_not_found"))


def _complaints(vendor, body):
    model, messages = body["model"], body["messages"]
    sampled = "temperature" in body or "top_p" in body
    yield from _tool_complaints(vendor, body)
    if None in body.values():
        yield "null is not a valid value"
    if any(m["role"] == "system" for m in messages[1:]) or messages[-1]["role"] == "assistant":
        yield "messages are out of order"
    if any(not m.get("content") and not m.get("tool_calls") for m in messages):
        yield "the message must not be empty"
    if "max_tokens" in body and ("max_completion_tokens" in body or model.startswith("gpt-6")):
        yield "max_tokens is not supported"
    if model.startswith("gpt-6") and sampled and body.get("reasoning_effort") != "none":
        yield "temperature is supported only with reasoning_effort none"
    if model == "gpt-6-astra" and body.get("reasoning_effort") == "none":
        yield "reasoning_effort does not support none"
    if vendor == "aliyun" and (body.get("temperature", 0) >= 2 or body.get("top_p", 1) <= 0):
        yield "Temperature should be in [0.0, 2.0)"
    if model == "qwen-max" and body.get("max_completion_tokens", 0) > 8192:
        yield "Range of max_tokens should be [1, 8192]"
    if model.startswith("kimi-") and sampled:
        yield "invalid temperature"
    if model == "kimi-k3" and ("thinking" in body or body.get("reasoning_effort") == "medium"):
        yield "unknown reasoning setting"
    if model == "llama3:8b" and (body.get("think") or body.get("tools")):
        yield '"llama3:8b" does not support thinking or tools'


def _tool_complaints(vendor, body):
    waiting = []
    for message in body["messages"]:
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                yield "a tool result has no call before it"
            waiting.remove(message["tool_call_id"])
            continue
        if waiting:
            yield "a tool call has no result"
        calls = message.get("tool_calls", [])
        waiting = [call["id"] for call in calls]
        if any(
            isinstance(call["function"]["arguments"], dict) != (vendor == "ollama")
            for call in calls
        ):
            yield "arguments are of the wrong type"
        if (
            calls
            and vendor == "moonshot"
            and (not message.get("reasoning_content") or message.get("content") == "")
        ):
            yield "reasoning_content is missing, or text content is empty"
        if vendor == "chatgpt" and "reasoning_content" in message:
            yield "unknown field reasoning_content"
        if vendor == "ollama" and not isinstance(message["content"], str):
            yield "content must be a string"
    if (
        body.get("tools")
        and body["model"] == "gpt-6-luna"
        and body.get("reasoning_effort") != "none"
    ):
        yield "tools need reasoning_effort none"
    if vendor == "aliyun" and any(
        tool["function"]["name"] == "search" for tool in body.get("tools", ())
    ):
        yield "a tool may not be named search"
    if vendor == "moonshot" and isinstance(body.get("tool_choice"), dict):
        yield "a named tool_choice is not supported"
