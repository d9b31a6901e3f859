"""What has come back from the vendors for one prompt."""

import time
from dataclasses import dataclass, field

from django.conf import settings

from agents.prompt import Round, estimate_tokens
from hub.tenants.access import Caller
from hub.usage import ledger
from hub.usage.models import UsageEntry
from vendors.errors import Kind, VendorError
from vendors.types import Call, Chunk, Model, Usage


@dataclass(slots=True)
class Attempt:
    """One request to a vendor."""

    vendor: str
    call: Call
    rounds: list[Round]  # the ones that were sent
    began: float = field(default_factory=time.monotonic)
    ended: float | None = None
    error: VendorError | None = None
    response_id: str = ""
    finish_reason: str = ""
    reported_usage: Usage | None = None
    text: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)

    @property
    def estimated_input(self) -> int:
        return sum(estimate_tokens(message["content"]) for message in self.call.messages)

    def usage(self) -> Usage | None:
        """The vendor's count, else an estimate; none for a request that it turned down."""
        if self.reported_usage or (self.error and not (self.text or self.reasoning)):
            return self.reported_usage
        return estimated_usage(self.estimated_input, "".join(self.text), "".join(self.reasoning))


@dataclass(slots=True)
class Reply:
    """It is whole up to any error or cancellation."""

    attempts: list[Attempt] = field(default_factory=list)
    size: int = 0  # bytes of text and reasoning
    first_text_at: float | None = None

    @property
    def last(self) -> Attempt | None:
        return self.attempts[-1] if self.attempts else None

    @property
    def text(self) -> str:
        return "".join(["".join(attempt.text) for attempt in self.attempts])

    @property
    def reasoning(self) -> str:
        return "".join(["".join(attempt.reasoning) for attempt in self.attempts])

    def add(self, chunk: Chunk) -> None:
        attempt = self.attempts[-1]
        size = self.size + len(chunk.text.encode()) + len(chunk.reasoning.encode())
        if size > settings.HUB_MAX_ANSWER_BYTES:
            limit = f"{settings.HUB_MAX_ANSWER_BYTES} bytes (HUB_MAX_ANSWER_BYTES)"
            raise VendorError(Kind.BAD_STREAM, message=f"The answer grew past {limit}.")
        if size and not self.size:
            self.first_text_at = time.monotonic()
        self.size = size
        if chunk.text:
            attempt.text.append(chunk.text)
        if chunk.reasoning:
            attempt.reasoning.append(chunk.reasoning)
        attempt.response_id = chunk.response_id or attempt.response_id
        attempt.finish_reason = chunk.finish_reason or attempt.finish_reason
        attempt.reported_usage = chunk.usage or attempt.reported_usage

    def record_usage(self, caller: Caller, agent_id: str, purpose: str) -> UsageEntry | None:
        """One entry for each model that was used. Returns that of the model asked last."""
        used: dict[tuple[str, str], tuple[Model, Usage]] = {}
        for attempt in self.attempts:
            if usage := attempt.usage():
                model = attempt.call.model
                _, so_far = used.pop((attempt.vendor, model.name), (model, Usage()))
                used[attempt.vendor, model.name] = model, so_far + usage
        entry = None
        for (vendor, _), (model, usage) in used.items():
            entry = ledger.record(
                caller=caller,
                agent_id=agent_id,
                purpose=purpose,
                vendor=vendor,
                model=model,
                usage=usage,
            )
        return entry


def estimated_usage(input_tokens: int, text: str, reasoning: str) -> Usage:
    thought = estimate_tokens(reasoning)
    return Usage(input_tokens, estimate_tokens(text) + thought, reasoning=thought, estimated=True)
