"""An answer's parts as UI message chunks. A stream sends these, and a reload is built from them."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from chats.models import CallState, ChatInfo, State
from chats.parts import AnswerPart, Call, Decision, Result
from chats.store.outcome import Outcome
from vendors.parts import ReasoningPart, TextPart

Json = dict[str, Any]

ANSWER_SUFFIX = ":answer"
# The browser has no type for these tools, and must not try to run them.
_RUN_BY_THE_HUB = {"dynamic": True, "providerExecuted": True}


class AnswerChunks:
    """Give it one answer's sources and parts in their order, and then call `end`.

    The SDK sends the user's decisions only when every call in the last step has a decision or an
    output. So the other calls of a step that waits are held back until the user has decided.
    """

    def __init__(self, known_parts: Iterable[AnswerPart]) -> None:
        """`known_parts` are those stored so far. They tell which steps have had to wait."""
        self._waiting_steps = {p.step for p in known_parts if isinstance(p, Call) and p.approval}
        self._block_kind = ""  # This is "text" or "reasoning" while such a block is open.
        self._block_count = 0
        self._calling_step: int | None = None  # This is set once the current step has a call.
        # These three are by a call's key.
        self._held: dict[str, Call] = {}
        self._unfinished: dict[str, Call] = {}  # They are shown, and have no output yet.
        self._undecided: set[str] = set()  # The user has yet to approve or deny them.

    def sources(self, sources: Iterable[Json]) -> Iterator[Json]:
        shown = (each for each in sources if each["kind"] not in ("skill", "memory"))
        for number, source in enumerate(shown):
            kind = {"type": "source-document", "mediaType": "text/plain"}
            if source.get("url"):
                kind = {"type": "source-url", "url": source["url"]}
            yield {**kind, "sourceId": str(number), "title": source["title"]}

    def add(self, part: AnswerPart) -> Iterator[Json]:
        """Text and reasoning may come whole or in pieces."""
        match part:
            case TextPart() if part.text:
                yield from self._output("text", part.text)
            case ReasoningPart() if part.text:
                yield from self._output("reasoning", part.text)
            case Call():
                yield from self._call(part)
            case Decision():
                yield from self._decision(part)
            case Result():
                yield from self._result(part)

    def end(self, state: str) -> Iterator[Json]:
        """Close the open block, and say what has become of each call that has no output."""
        yield from self._close_block()
        if state == State.WAITING and self._undecided:
            # No chunk of version 6 says "approved". So a call that was approved elsewhere is asked
            # for again, or the SDK would never find the step complete.
            yield from map(_approval_request, filter(_asks_user, self._unfinished.values()))
            return
        yield from self._show_held()
        if state not in (State.WAITING, State.RUNNING):
            for call in self._unfinished.values():
                if not call.by_caller:
                    yield _error(call, "It was stopped.")

    def _output(self, kind: str, text: str) -> Iterator[Json]:
        if kind != self._block_kind:
            yield from self._close_block()
            if self._calling_step is not None:
                yield from self._next_step()
            self._block_kind = kind
            self._block_count += 1
            yield {"type": f"{kind}-start", "id": str(self._block_count)}
        yield {"type": f"{kind}-delta", "id": str(self._block_count), "delta": text}

    def _close_block(self) -> Iterator[Json]:
        if self._block_kind:
            yield {"type": f"{self._block_kind}-end", "id": str(self._block_count)}
            self._block_kind = ""

    def _next_step(self) -> Iterator[Json]:
        """A boundary comes only between steps, so an answer of one step begins with its text."""
        self._calling_step = None
        yield {"type": "finish-step"}
        yield {"type": "start-step"}

    def _call(self, call: Call) -> Iterator[Json]:
        yield from self._close_block()
        if self._calling_step not in (None, call.step):
            yield from self._next_step()
        self._calling_step = call.step
        if call.approval or call.state == CallState.QUEUED:
            self._waiting_steps.add(call.step)
        if _asks_user(call):
            self._undecided.add(call.key)
            yield self._show(call)
        elif call.step in self._waiting_steps and not call.replay_of:
            self._held[call.key] = call
        else:
            yield self._show(call)

    def _decision(self, decision: Decision) -> Iterator[Json]:
        """The SDK's `output-denied` needs an approval request, so the staff's denial is an error."""
        if decision.key in self._undecided:
            self._undecided.remove(decision.key)
            if not decision.approved:
                call = self._unfinished.pop(decision.key)
                yield _approval_request(call)
                yield {"type": "tool-output-denied", "toolCallId": tool_call_id(call)}
        if not self._undecided:
            yield from self._show_held()

    def _result(self, result: Result) -> Iterator[Json]:
        if held := self._held.pop(result.key, None):
            yield self._show(held)
        if not (call := self._unfinished.pop(result.key, None)):  # The user denied it.
            return
        if result.is_error:
            yield _error(call, result.content)
        else:
            yield _tool_chunk("tool-output-available", call, output=result.content)

    def _show(self, call: Call) -> Json:
        self._unfinished[call.key] = call
        return _tool_chunk("tool-input-available", call, toolName=call.name, input=_input_of(call))

    def _show_held(self) -> Iterator[Json]:
        held = self._held
        self._held = {}
        yield from map(self._show, held.values())


def answer_id(chat: ChatInfo) -> str:
    return chat.chat_id + ANSWER_SUFFIX


def tool_call_id(call: Call) -> str:
    """A vendor may use the same id in every step."""
    return f"{call.step}-{call.id}"


def metadata_of(outcome: Outcome) -> Json:
    return {
        "chat": outcome.chat.chat_id,
        "state": outcome.state,
        "vendor": outcome.run.vendor,
        "model": outcome.run.model,
    }


def _asks_user(call: Call) -> bool:
    return call.approval == "user"


def _approval_request(call: Call) -> Json:
    ids = {"approvalId": call.key, "toolCallId": tool_call_id(call)}
    return {"type": "tool-approval-request", **ids}


def _error(call: Call, text: str) -> Json:
    return _tool_chunk("tool-output-error", call, errorText=text)


def _tool_chunk(kind: str, call: Call, **fields: object) -> Json:
    return {"type": kind, "toolCallId": tool_call_id(call), **fields, **_RUN_BY_THE_HUB}


def _input_of(call: Call) -> object:
    try:
        return msgspec.json.decode(call.arguments)
    except (msgspec.DecodeError, RecursionError):
        return call.arguments
