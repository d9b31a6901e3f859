"""What has come back from the vendors for one prompt."""

import time
from dataclasses import dataclass, field, replace

from django.conf import settings

from agents.notes import Note
from agents.prompts.prompt import Round, estimate_tokens, tokens_in
from hub.base.ids import new_id
from hub.tenants.access import Caller
from hub.usage import ledger
from hub.usage.models import Limit, UsageEntry
from vendors.errors import Kind, VendorError
from vendors.types import Call, Chunk, Model, Prices, ToolCall, Usage

MAX_TOOL_CALLS = 1024  # in one response of a vendor
_MAX_RESPONSE_ID_CHARS = 255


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
    encrypted_pieces: list[str] = field(default_factory=list)
    _calls: list[ToolCall] = field(default_factory=list)
    _calls_by_index: dict[int, ToolCall] = field(default_factory=dict)
    # Pieces of arguments, by the index of their call. Joining each as it came would be quadratic.
    _unjoined: dict[int, list[str]] = field(default_factory=dict)

    @property
    def encrypted_reasoning(self) -> str:
        return "".join(self.encrypted_pieces)

    @property
    def tool_calls(self) -> list[ToolCall]:
        """The attempt's own list, with all the fragments that have come so far joined."""
        while self._unjoined:
            index, pieces = self._unjoined.popitem()
            self._calls_by_index[index].arguments += "".join(pieces)
        return self._calls

    @property
    def output_started(self) -> bool:
        """Something of it has gone out, so it cannot be tried again."""
        return bool(self.text or self.reasoning)

    def add_fragment(self, fragment: ToolCall) -> int:
        """Return how many bytes of it are kept.

        The first id and name count: later fragments have them empty, or repeat them.
        """
        if fragment.index is None or fragment.index not in self._calls_by_index:
            return self._begin_call(fragment)
        call, kept = self._calls_by_index[fragment.index], len(fragment.arguments.encode())
        if not call.name:
            call.name = fragment.name
            kept += len(fragment.name.encode())
        _extend(self._unjoined.setdefault(fragment.index, []), fragment.arguments)
        return kept

    def _begin_call(self, fragment: ToolCall) -> int:
        if len(self._calls) >= MAX_TOOL_CALLS:
            message = f"The model made more than {MAX_TOOL_CALLS} tool calls at once."
            raise VendorError(Kind.BAD_STREAM, message=message)
        call = replace(fragment, id=fragment.id or f"call_{new_id()}")
        self._calls.append(call)
        if call.index is not None:
            self._calls_by_index[call.index] = call
        return len(f"{call.id}{call.name}{call.arguments}".encode())

    @property
    def estimated_input(self) -> int:
        return tokens_in(self.call.messages, self.call.options)

    def usage(self) -> Usage | None:
        """The vendor's count, else an estimate; none for a request that it turned down."""
        if self.reported_usage or (self.error and not self.output_started):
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
            size += attempt.add_fragment(fragment)
        size += len(chunk.encrypted_reasoning.encode())
        if size > settings.HUB_MAX_ANSWER_BYTES:
            limit = f"{settings.HUB_MAX_ANSWER_BYTES} bytes (HUB_MAX_ANSWER_BYTES)"
            raise VendorError(Kind.BAD_STREAM, message=f"The answer grew past {limit}.")
        if self.first_text_at is None and (chunk.text or chunk.reasoning or chunk.tool_calls):
            self.first_text_at = time.monotonic()
        self.size = size
        if chunk.text:
            _extend(attempt.text, chunk.text)
        if chunk.reasoning:
            _extend(attempt.reasoning, chunk.reasoning)
        if chunk.encrypted_reasoning:
            _extend(attempt.encrypted_pieces, chunk.encrypted_reasoning)
        attempt.response_id = chunk.response_id[:_MAX_RESPONSE_ID_CHARS] or attempt.response_id
        attempt.finish_reason = chunk.finish_reason or attempt.finish_reason
        attempt.reported_usage = chunk.usage or attempt.reported_usage

    def record_usage(
        self, caller: Caller, agent_id: str, purpose: str, limits: list[Limit] | None = None
    ) -> UsageEntry | None:
        """One entry for each model and price that was used. Returns that of the model asked last."""
        used: dict[tuple[str, str, Prices | None], tuple[Model, Usage]] = {}
        for attempt in self.attempts:
            if usage := attempt.usage():
                model = attempt.call.model.called_at([attempt.call.endpoint])
                key = attempt.vendor, model.name, model.prices
                _, so_far = used.pop(key, (model, Usage()))
                used[key] = model, so_far + usage
        entry = None
        for (vendor, _, _), (model, usage) in used.items():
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
