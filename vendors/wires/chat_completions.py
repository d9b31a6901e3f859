"""Chat Completions, as OpenAI and the vendors that copy it speak it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import httpx2
import msgspec
import openai

from vendors.errors import (
    UNREADABLE,
    ErrorPatterns,
    ErrorResponse,
    Kind,
    classify,
    classify_response,
)
from vendors.transport import connections
from vendors.transport.openai_client import Client
from vendors.transport.stream import (
    NETWORK_ERRORS,
    network_failure,
    read_chunks,
    read_json,
    response_timeout,
)
from vendors.transport.surrogates import decode_with_surrogates
from vendors.types import CallFragment, Chunk, TakeChunk, Usage, VendorCall, without_none
from vendors.wires.chat_messages import Json, message_json, with_results_files_shown


def _usage(reported: Any) -> Usage | None:
    """Read the counts leniently, so that a malformed one does not lose the whole answer."""

    def count(*path: str) -> int:
        value = reported
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return int(value) if isinstance(value, int | float) and 0 <= value < 2**31 else 0

    usage = Usage(
        input=count("prompt_tokens"),
        output=count("completion_tokens"),
        # Moonshot puts `cached_tokens` at the top level.
        cached=count("prompt_tokens_details", "cached_tokens") or count("cached_tokens"),
        reasoning=count("completion_tokens_details", "reasoning_tokens"),
    )
    return usage if usage.input or usage.output else None


class _Function(msgspec.Struct, gc=False):
    name: str | None = None
    arguments: str | None = None


class _ToolCall(msgspec.Struct, gc=False):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None

    def fragment(self) -> CallFragment:
        function = self.function or _Function()
        return CallFragment(
            self.index, self.id or "", function.name or "", function.arguments or ""
        )


class _Delta(msgspec.Struct, gc=False):
    content: str | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None  # vLLM and Ollama use this name for `reasoning_content`.
    encrypted_content: str | None = None
    tool_calls: list[_ToolCall] | None = None


class _Choice(msgspec.Struct, gc=False):
    delta: _Delta | None = None
    finish_reason: str | None = None
    usage: Any = None  # Moonshot reports usage here, and not in the event.


class _Event(msgspec.Struct, gc=False):
    id: str | None = None
    choices: list[_Choice] | None = None
    usage: Any = None
    error: Any = None


class _Embedding(msgspec.Struct):
    embedding: list[float]
    index: int = 0


class _Embeddings(msgspec.Struct):
    data: list[_Embedding]
    usage: Any = None


# Reading the SDK's typed chunks would cost four times as much as a whole turn does this way.
_decode = msgspec.json.Decoder(_Event).decode


_SHARED = ("stop", "seed", "presence_penalty", "frequency_penalty", "response_format")
_WITH_TOOLS = ("tools", "tool_choice", "parallel_tool_calls")


def without_reasoning(message: Json) -> Json:
    return {name: message[name] for name in ("role", "content", "tool_calls")}


@dataclass(frozen=True)
class OpenAIWire:
    """The Chat Completions wire.

    Each vendor gives it its own request parameters, its error patterns, and the changes that it
    needs in a message that calls tools.
    """

    parameters: Callable[[VendorCall], dict[str, Any]]
    error_patterns: ErrorPatterns = ()
    adapt_tool_call_message: Callable[[Json], Json] = without_reasoning
    is_openai: bool = False

    def body(self, call: VendorCall) -> dict[str, Any]:
        options = call.options
        shared = {name: getattr(options, name) for name in _SHARED}
        if options.tools:
            shared |= {name: getattr(options, name) for name in _WITH_TOOLS}
        messages = [
            self.adapt_tool_call_message(message) if "tool_calls" in message else message
            for message in map(message_json, with_results_files_shown(call.messages))
        ]
        body = {"stream_options": {"include_usage": True}, **call.model.extra}
        body |= without_none(**shared)
        body |= self.parameters(call)
        body |= {"model": call.model.name, "stream": True, "messages": messages}
        return without_none(**body)

    async def stream(self, call: VendorCall, take: TakeChunk) -> None:
        response = await self._send(call, "/chat/completions", self.body(call))
        try:
            read = partial(self._read_line, call.endpoint.key)
            await read_chunks(response, read, take, silence_timeout=call.silence_timeout)
        finally:
            await response.aclose()

    async def embed(self, call: VendorCall, texts: list[str]) -> tuple[list[list[float]], int]:
        body = {
            **call.model.extra,
            "model": call.model.name,
            "input": texts,
            "encoding_format": "float",
        }
        response = await self._send(call, "/embeddings", body)
        try:
            found = await read_json(response, _Embeddings, silence_timeout=call.silence_timeout)
        finally:
            await response.aclose()
        in_order = sorted(found.data, key=lambda each: each.index)
        usage = _usage(found.usage) or Usage()
        return [each.embedding for each in in_order], usage.input

    async def _send(self, call: VendorCall, path: str, body: dict[str, Any]) -> httpx2.Response:
        """The caller reads the response, and closes it."""
        client: Any = connections.current().client(
            (call.endpoint, self.is_openai),
            partial(Client, call.endpoint, is_openai=self.is_openai),
        )
        timeout = httpx2.Timeout(call.silence_timeout, connect=call.connect_timeout)
        try:
            async with response_timeout(call):
                # `post` takes bytes, where `create` would check each message against its types.
                response: httpx2.Response = await client.post(
                    path,
                    content=msgspec.json.encode(body),
                    cast_to=httpx2.Response,
                    stream=True,
                    options={"timeout": timeout},
                )
        except (ErrorResponse, openai.APIConnectionError, *NETWORK_ERRORS) as error:
            # The SDK may wrap what its HTTP client has raised.
            cause = error.__cause__ if isinstance(error, openai.APIConnectionError) else error
            if isinstance(cause, ErrorResponse):
                raise classify_response(
                    cause, error_patterns=self.error_patterns, key=call.endpoint.key
                ) from None
            raise network_failure(cause or error, otherwise=Kind.UNAVAILABLE) from error
        return response

    def _read_line(self, key: str, line: bytes, chunk: Chunk) -> bool:
        if line.startswith(b"data:"):
            line = line[5:].strip()
            if line == b"[DONE]":
                return True
        if not line.startswith(b"{"):  # The line is a comment, an event's name or an event's id.
            return False
        try:
            event = _decode(line)
        except UNREADABLE:
            event = decode_with_surrogates(line, _Event)
            chunk.has_surrogates = True
        if event.error:
            raise classify(event.error, error_patterns=self.error_patterns, key=key)
        usage = event.usage
        if event.choices:
            choice = event.choices[0]
            usage = usage or choice.usage
            if delta := choice.delta:
                if text := delta.content or delta.refusal:
                    chunk.text += text
                if reasoning := delta.reasoning_content or delta.reasoning:
                    chunk.reasoning += reasoning
                if delta.tool_calls:
                    chunk.tool_calls += [call.fragment() for call in delta.tool_calls]
                if delta.encrypted_content:
                    chunk.encrypted_reasoning += delta.encrypted_content
            if choice.finish_reason and choice.finish_reason != "null":
                # Aliyun sends the string "null" until the answer is finished.
                chunk.finish_reason = choice.finish_reason
        if usage:
            chunk.usage = _usage(usage) or chunk.usage
        if event.id:
            chunk.response_id = event.id
        return False
