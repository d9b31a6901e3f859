"""Ollama's native API, which streams lines of JSON."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import httpx
import msgspec
from httpx_aiohttp import AiohttpTransport

from vendors.errors import UNREADABLE, ErrorResponse, Kind, classify, classify_response
from vendors.parts import FilePart, Message, ReasoningPart, ToolCallPart, ToolResultPart
from vendors.transport import connections
from vendors.transport.stream import (
    NETWORK_ERRORS,
    network_failure,
    raise_for_status,
    read_chunks,
    read_json,
    response_timeout,
)
from vendors.transport.surrogates import decode_with_surrogates
from vendors.types import (
    CallFragment,
    Chunk,
    Endpoint,
    TakeChunk,
    Usage,
    VendorCall,
    without_none,
)
from vendors.wires.chat_messages import with_results_files_shown

_ERROR_PATTERNS = (
    (Kind.CONTEXT_OVERFLOW, r"exceeds the (available )?context|longer than the context"),
)


class _Function(msgspec.Struct):
    name: str
    arguments: Any = None


class _ToolCall(msgspec.Struct):
    function: _Function
    id: str = ""  # Older servers give no id.


class _Message(msgspec.Struct, gc=False):
    content: str = ""
    thinking: str = ""
    tool_calls: list[_ToolCall] | None = None


class _Line(msgspec.Struct, gc=False):
    message: _Message | None = None
    done: bool = False
    done_reason: str = "stop"
    prompt_eval_count: int = 0
    eval_count: int = 0
    error: Any = None


_decode = msgspec.json.Decoder(_Line).decode


class _Embeddings(msgspec.Struct):
    embeddings: list[list[float]]
    prompt_eval_count: int = 0


class OllamaWire:
    def body(self, call: VendorCall) -> dict[str, Any]:
        return _request(call)

    async def stream(self, call: VendorCall, take: TakeChunk) -> None:
        async with _post(call, "/api/chat", _request(call)) as response:
            read = partial(_read_line, call.endpoint.key)
            await read_chunks(response, read, take, silence_timeout=call.silence_timeout)

    async def embed(self, call: VendorCall, texts: list[str]) -> tuple[list[list[float]], int]:
        async with _post(
            call, "/api/embed", {"model": call.model.name, "input": texts}
        ) as response:
            found = await read_json(response, _Embeddings, silence_timeout=call.silence_timeout)
        return found.embeddings, found.prompt_eval_count


@asynccontextmanager
async def _post(call: VendorCall, path: str, body: dict[str, Any]) -> AsyncIterator[httpx.Response]:
    endpoint = call.endpoint
    client = connections.current().client(("ollama", endpoint), partial(_build_client, endpoint))
    timeout = httpx.Timeout(call.silence_timeout, connect=call.connect_timeout)
    request = client.build_request("POST", path, content=msgspec.json.encode(body), timeout=timeout)
    try:
        async with response_timeout(call):
            response = await client.send(request, stream=True)
        try:
            await raise_for_status(response)
            yield response
        finally:
            await response.aclose()
    except ErrorResponse as refused:
        raise classify_response(refused, error_patterns=_ERROR_PATTERNS, key=endpoint.key) from None
    except NETWORK_ERRORS as error:
        raise network_failure(error, otherwise=Kind.UNAVAILABLE) from error


def _request(call: VendorCall) -> dict[str, Any]:
    requested = call.options
    # A different `num_ctx` reloads the model, so it depends on the model and on nothing else.
    options = without_none(
        **call.sampling,
        **{
            name: getattr(requested, name)
            for name in ("stop", "seed", "presence_penalty", "frequency_penalty")
        },
        num_predict=call.max_tokens,
        num_ctx=call.model.window,
    )
    response_format = requested.response_format
    return {
        # Otherwise Ollama drops what does not fit, and says so only in its own log.
        "truncate": False,
        "shift": False,
        **call.model.extra,
        **without_none(
            think=call.effort or call.thinks,
            tools=None if requested.tool_choice == "none" else requested.tools,
            format=response_format and response_format.get("json_schema", {}).get("schema", "json"),
        ),
        "options": {**call.model.extra.get("options", {}), **options},
        "model": call.model.name,
        "messages": _messages(call.messages),
        "stream": True,
    }


def _messages(messages: list[Message]) -> list[dict[str, Any]]:
    translated = []
    tool_names = {}
    for message in with_results_files_shown(messages):
        written: dict[str, Any] = {"role": message.role, "content": message.text}
        if message.name:
            written["name"] = message.name
        if calls := message.parts_of(ToolCallPart):
            tool_names = {call.id: call.name for call in calls}
            written["tool_calls"] = [_with_object_arguments(call) for call in calls]
            if thinking := "".join(part.text for part in message.parts_of(ReasoningPart)):
                written["thinking"] = thinking
        for result in message.parts_of(ToolResultPart):
            written["content"] = result.content
            written["tool_call_id"] = result.call_id
            written["tool_name"] = tool_names.get(result.call_id, "")
        if images := message.parts_of(FilePart):
            written["images"] = [image.url.partition(",")[2] for image in images]
        translated.append(written)
    return translated


def _with_object_arguments(call: ToolCallPart) -> dict[str, Any]:
    try:
        arguments = msgspec.json.decode(call.arguments, type=dict)
    except msgspec.DecodeError:  # The call's result has told the model of its mistake.
        arguments = {}
    return {"id": call.id, "function": {"name": call.name, "arguments": arguments}}


def _build_client(endpoint: Endpoint) -> httpx.AsyncClient:
    proxy = connections.proxy_for(endpoint.base_url)
    headers = {"Content-Type": "application/json"}
    if endpoint.key:
        headers["Authorization"] = f"Bearer {endpoint.key}"
    transport = AiohttpTransport(
        client=connections.current().session, proxy=httpx.Proxy(proxy) if proxy else None
    )
    return httpx.AsyncClient(base_url=endpoint.base_url, headers=headers, transport=transport)


def _read_line(key: str, data: bytes, chunk: Chunk) -> bool:
    if data.isspace():
        return False
    try:
        line = _decode(data)
    except UNREADABLE:
        line = decode_with_surrogates(data, _Line)
        chunk.has_surrogates = True
    if line.error:
        raise classify(line.error, error_patterns=_ERROR_PATTERNS, key=key)
    if line.message:
        chunk.text += line.message.content
        chunk.reasoning += line.message.thinking
        for call in line.message.tool_calls or ():
            # msgspec cannot write a surrogate, which is repaired only later.
            decoded = call.function.arguments or {}
            arguments = json.dumps(decoded, ensure_ascii=False, separators=(",", ":"))
            chunk.tool_calls.append(CallFragment(None, call.id, call.function.name, arguments))
    if line.done:
        chunk.finish_reason = line.done_reason or "stop"
        chunk.usage = Usage(input=line.prompt_eval_count, output=line.eval_count)
    return line.done
