"""A tool call in plain words, for the approval queue, the transcript and the receipts."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass

from chats.models import CallState
from chats.parts import AnswerPart, CallRecord, Decision, records_in

_STATE_WORDS = {
    CallState.QUEUED: "queued until the other calls of its step are decided",
    CallState.PENDING: "pending: the caller has not sent its result",
    CallState.DENIED: "denied, and did not run",
    CallState.CANCELLED: "cancelled, and did not run",
    CallState.UNKNOWN: "unknown: it may or may not have taken effect",
}
# These characters are unseen and reorder the text around them, which could mislead an approver.
_BIDI_CONTROLS = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_SURROGATES = re.compile("[\ud800-\udfff]")  # JSON can spell a lone one, which UTF-8 cannot.


@dataclass(frozen=True, slots=True)
class ShownCall:
    record: CallRecord

    @property
    def state(self) -> str:
        call = self.record.call
        if call.state == CallState.WAITING:
            return f"waiting for the {call.approval}"
        return _STATE_WORDS.get(call.state, call.state.value)

    @property
    def went_wrong(self) -> bool:
        return self.record.call.state in (CallState.FAILED, CallState.UNKNOWN)

    @property
    def decision(self) -> str:
        return decision_in_words(self.record.decision) if self.record.decision else ""

    @property
    def arguments(self) -> list[tuple[str, str]]:
        """Each name with its value. What is not a JSON object is shown as the model wrote it."""
        written = self.record.call.arguments
        try:
            parsed = json.loads(written or "{}")
            if isinstance(parsed, dict):
                return [(_visible(name), _as_text(value)) for name, value in parsed.items()]
        except (ValueError, RecursionError):
            pass
        return [("as written", _visible(written))]


def shown_calls(parts: Iterable[AnswerPart]) -> list[ShownCall]:
    return [ShownCall(record) for record in records_in(parts)]


def decision_in_words(decision: Decision) -> str:
    if decision.by == "timeout":
        return "denied because nobody decided in time"
    verdict = "approved" if decision.approved else "denied"
    return f"{verdict} by {decision.decider or f'the {decision.by}'}"


def _as_text(value: object) -> str:
    if isinstance(value, str) and value:
        return _visible(value)
    return _visible(json.dumps(value, ensure_ascii=False))


def _visible(text: str) -> str:
    for unseen in (_BIDI_CONTROLS, _SURROGATES):
        text = unseen.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    return text
