"""What has come back from the vendors for one prompt."""

import time
from dataclasses import dataclass, field, replace

from django.conf import settings

from agents.notes import Note
from agents.prompt import Round, estimate_tokens, tokens_in
from hub.base.ids import new_id
from hub.tenants.access import Caller
from hub.usage import ledger
from hub.usage.models import Limit, UsageEntry
from vendors.errors import Kind, VendorError
from vendors.types import Call, Chunk, Model, ToolCall, Usage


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
    encrypted_reasoning: str = ""
    tool_calls: list[ToolCall] = field(default_factory=list)

    @property
    def has_spoken(self) -> bool:
        """Something of it has gone out, so it cannot be tried again."""
        return bool(self.text or self.reasoning)

    def add_fragment(self, fragment: ToolCall) -> None:
        """The first id and name count: later fragments have them empty, or repeat them."""
        same = [c for c in self.tool_calls if c.index == fragment.index and c.index is not None]
        if not same:
            self.tool_calls.append(replace(fragment, id=fragment.id or f"call_{new_id()}"))
            return
        same[0].name = same[0].name or fragment.name
        same[0].arguments += fragment.arguments

    @property
    def estimated_input(self) -> int:
        return tokens_in(self.call.messages, self.call.options)

    def usage(self) -> Usage | None:
        """The vendor's count, else an estimate; none for a request that it turned down."""
        if self.reported_usage or (self.error and not self.has_spoken):
            return self.reported_usage
        written = "".join([*self.text, *(call.arguments for call in self.tool_calls)])
        return estimated_usage(self.estimated_input, written, "".join(self.reasoning))


@dataclass(slots=True)
class Reply:
    """It is whole up to any error or cancellation."""

    attempts: list[Attempt] = field(default_factory=list)
    size: int = 0  # bytes of text, reasoning and calls
    first_text_at: float | None = None
    notes: list[Note] = field(default_factory=list)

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
        for fragment in chunk.tool_calls:
            attempt.add_fragment(fragment)
            size += len(fragment.arguments) + 1
        attempt.encrypted_reasoning += chunk.encrypted_reasoning
        if size > settings.HUB_MAX_ANSWER_BYTES:
            limit = f"{settings.HUB_MAX_ANSWER_BYTES} bytes (HUB_MAX_ANSWER_BYTES)"
            raise VendorError(Kind.BAD_STREAM, message=f"The answer grew past {limit}.")
        if size and not self.size:
            self.first_text_at = time.monotonic()
        self.size = size
        if chunk.text:
            _extend(attempt.text, chunk.text)
        if chunk.reasoning:
            _extend(attempt.reasoning, chunk.reasoning)
        attempt.response_id = chunk.response_id or attempt.response_id
        attempt.finish_reason = chunk.finish_reason or attempt.finish_reason
        attempt.reported_usage = chunk.usage or attempt.reported_usage

    def record_usage(
        self, caller: Caller, agent_id: str, purpose: str, limits: list[Limit] | None = None
    ) -> UsageEntry | None:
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
                limits=limits,
            )
        return entry


def _extend(pieces: list[str], text: str) -> None:
    """A string for each token would take ten times the memory, and one for all would be recopied."""
    if pieces and len(pieces[-1]) < 1000:
        pieces[-1] += text
    else:
        pieces.append(text)


def estimated_usage(input_tokens: int, text: str, reasoning: str) -> Usage:
    thought = estimate_tokens(reasoning)
    return Usage(input_tokens, estimate_tokens(text) + thought, reasoning=thought, estimated=True)
