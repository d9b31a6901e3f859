"""Put a prompt to a model, and mend what can be mended before the first text."""

import time
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass, field

from django.conf import settings

from agents.prompt import Prompt, Round, estimate_tokens
from agents.targets import Target
from hub.base import tracing
from hub.tenants.access import Caller
from hub.usage import ledger
from hub.usage.models import UsageEntry
from vendors.errors import Kind, VendorError
from vendors.types import Call, Chunk, Endpoint, Model, Options, Usage

REMEMBER_MISSING_SECONDS = 600

# When each model that a vendor said it does not have may be asked for again.
_missing: dict[tuple[Endpoint, str], float] = {}


@dataclass(slots=True)
class Reply:
    """What has come back so far, and from whom. It is complete up to any error or cancellation."""

    vendor: str = ""
    model: str = ""
    response_id: str = ""
    finish_reason: str = ""
    reported_usage: Usage | None = None
    call: Call | None = None
    rounds: list[Round] = field(default_factory=list)  # the ones that were sent
    size: int = 0  # bytes of text and reasoning
    _text: list[str] = field(default_factory=list)
    _reasoning: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self._text)

    @property
    def reasoning(self) -> str:
        return "".join(self._reasoning)

    def add(self, chunk: Chunk) -> None:
        size = self.size + len(chunk.text.encode()) + len(chunk.reasoning.encode())
        if size > settings.HUB_MAX_ANSWER_BYTES:
            limit = f"{settings.HUB_MAX_ANSWER_BYTES} bytes (HUB_MAX_ANSWER_BYTES)"
            raise VendorError(Kind.BAD_STREAM, message=f"The answer grew past {limit}.")
        self.size = size
        self._text.append(chunk.text)
        self._reasoning.append(chunk.reasoning)
        self.response_id = chunk.response_id or self.response_id
        self.finish_reason = chunk.finish_reason or self.finish_reason
        self.reported_usage = chunk.usage or self.reported_usage

    def usage(self) -> Usage | None:
        """The vendor's count, else an estimate; none for a call that gave nothing."""
        if self.reported_usage or not (self.size and self.call):
            return self.reported_usage
        reasoning = estimate_tokens(self.reasoning)
        return Usage(
            input=sum(estimate_tokens(message["content"]) for message in self.call.messages),
            output=estimate_tokens(self.text) + reasoning,
            reasoning=reasoning,
            estimated=True,
        )

    def record_usage(self, caller: Caller, agent_id: str, purpose: str) -> UsageEntry | None:
        if not (usage := self.usage()):
            return None
        return ledger.record(
            caller=caller,
            agent_id=agent_id,
            purpose=purpose,
            vendor=self.vendor,
            model=self.model,
            usage=usage,
        )


def model_to_call(target: Target, endpoint: Endpoint) -> Model:
    if target.replacement and _missing.get((endpoint, target.model.name), 0) > time.monotonic():
        return target.replacement
    return target.model


async def ask(
    *,
    target: Target,
    prompt: Prompt,
    options: Options,
    reply: Reply,
    on_text: Callable[[Chunk], None] = lambda chunk: None,
) -> None:
    """Fill `reply` with a whole answer, or raise VendorError."""
    endpoint = target.endpoints[0]
    most_rounds = len(prompt.rounds)
    while True:
        model = model_to_call(target, endpoint)
        reply.vendor, reply.model = target.vendor.name, model.name
        rounds = prompt.rounds_that_fit(model, options.max_tokens)
        reply.rounds = rounds[max(0, len(rounds) - most_rounds) :]
        reply.call = Call(
            endpoint,
            model,
            prompt.messages(reply.rounds),
            options,
            settings.HUB_VENDOR_CONNECT_TIMEOUT,
            settings.HUB_VENDOR_SILENCE_TIMEOUT,
        )
        try:
            with tracing.span(f"chat {model.name}", kind="CLIENT"):
                try:
                    return await _stream(target, reply.call, reply, on_text)
                finally:
                    _describe(reply.call, reply)
        except VendorError as error:
            if reply.size:
                raise
            if error.kind is Kind.MODEL_NOT_FOUND and target.replacement and model is target.model:
                _missing[endpoint, model.name] = time.monotonic() + REMEMBER_MISSING_SECONDS
            elif error.kind is Kind.CONTEXT_OVERFLOW and reply.rounds:
                most_rounds = len(reply.rounds) // 2
            else:
                raise


async def _stream(
    target: Target, call: Call, reply: Reply, on_text: Callable[[Chunk], None]
) -> None:
    async with aclosing(target.vendor.stream(call)) as chunks:
        async for chunk in chunks:
            reply.add(chunk)
            if chunk.text or chunk.reasoning:
                on_text(chunk)
    if not reply.text.strip():
        why = " before it reached its output cap" if reply.finish_reason == "length" else ""
        raise VendorError(Kind.BAD_STREAM, message=f"The model gave no answer{why}.")


def _describe(call: Call, reply: Reply) -> None:
    usage = reply.reported_usage
    tracing.describe(
        {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": "openai" if reply.vendor == "chatgpt" else reply.vendor,
            "gen_ai.request.model": call.model.name,
            "gen_ai.request.max_tokens": call.max_tokens,
            "gen_ai.request.temperature": call.options.temperature,
            "gen_ai.response.id": reply.response_id,
            "gen_ai.response.finish_reasons": reply.finish_reason and [reply.finish_reason],
            "gen_ai.usage.input_tokens": usage and usage.input,
            "gen_ai.usage.output_tokens": usage and usage.output,
        }
    )
