"""A run as a Response, and as the stream of events that builds one.

A `sequence_number` says how far into the text its event is. The numbers rise with gaps, and mean
the same in every replay, however the text is cut into deltas: that is what lets a stream resume.
"""

from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing

from chats.models import State
from chats.pipeline.feed import Piece, Position, Reset, Silence
from chats.runtime.turns import TurnHandle
from chats.store.outcome import Outcome
from hub.api.openai import items
from hub.api.openai.base import Json
from hub.api.views import KEEP_ALIVE
from hub.base.jsonstream import encode
from hub.tenants.access import Caller

_REASONING, _TEXT, _CLOSING = 10, 10**9, 2 * 10**9  # where each part's numbers begin
_STATUSES: dict[str, str] = {
    State.RUNNING: "in_progress",
    State.COMPLETED: "completed",
    State.STOPPED: "cancelled",
}
_ERROR_CODES = {"rate_limit": "rate_limit_exceeded", "quota": "rate_limit_exceeded"}
_ERROR_CODES |= dict.fromkeys(
    ("context_overflow", "content_filter", "bad_request"), "invalid_prompt"
)
_DEFAULTS = {"tools": [], "tool_choice": "auto", "parallel_tool_calls": True, "metadata": {}}

Numbered = Iterator[tuple[int, str, Json]]


def response_json(outcome: Outcome, caller: Caller) -> Json:
    run, chat, used = outcome.run, outcome.chat, outcome.run.total_usage
    status = _STATUSES.get(outcome.state, "failed")
    if status == "completed" and run.finish_reason == "length":
        status = "incomplete"
    error, request = outcome.error, dict(run.protocol_data or {})
    if caller.is_stranger:  # Only a key gives these, and they are as private as a system prompt.
        request.pop("instructions", None)
    return {
        **_DEFAULTS,
        **request,
        "id": f"resp_{run.pk or chat.chat_id}",
        "object": "response",
        "created_at": int(run.started.timestamp()),
        "model": run.agent_id,
        "system_fingerprint": f"{run.vendor}/{run.model}",
        "status": status,
        "background": run.background,
        "conversation": None if chat.status else {"id": chat.session_id},
        "output": [] if outcome.state == State.RUNNING else _output(outcome, status),
        "incomplete_details": {"reason": "max_output_tokens"} if status == "incomplete" else None,
        "error": error
        and {"code": _ERROR_CODES.get(error["code"], "server_error"), "message": error["message"]},
        "usage": used
        and {
            "input_tokens": used.input_tokens,
            "input_tokens_details": {"cached_tokens": used.cached_tokens, "cache_write_tokens": 0},
            "output_tokens": used.output_tokens,
            "output_tokens_details": {"reasoning_tokens": used.reasoning_tokens},
            "total_tokens": used.input_tokens + used.output_tokens,
        },
    }


def _output(outcome: Outcome, status: str) -> list[Json]:
    chat_id, output = outcome.chat.chat_id, []
    if outcome.reasoning:
        output.append(items.reasoning_item(chat_id, outcome.reasoning))
    if outcome.answer:
        output.append(
            items.answer_item(
                chat_id, outcome.answer, "completed" if status == "completed" else "incomplete"
            )
        )
    waiting = {call.id for call in outcome.pending_calls}
    return output + [
        item for item in items.callers_tool_items(outcome) if item["call_id"] in waiting
    ]


class ResponseStream:
    def __init__(self, turn: TurnHandle, caller: Caller, after: int = -1) -> None:
        self.caller = caller
        self.turn, self.after, self.chat_id = turn, after, turn.known.chat.chat_id
        self.indexes: dict[str, int] = {}  # of the items that have been opened, by id

    async def frames(self) -> AsyncGenerator[bytes, None]:
        yield self._encode(self._opening())
        async with aclosing(self.turn.events(Position())) as events:
            async for event in events:
                if isinstance(event, Silence | Reset):
                    yield KEEP_ALIVE
                else:
                    yield self._encode(
                        self._deltas(event) if isinstance(event, Piece) else self._closing(event)
                    )

    def _encode(self, events: Numbered) -> bytes:
        return b"".join(
            b"event: response.%s\ndata: %s\n\n"
            % (
                name.encode(),
                encode({"type": f"response.{name}", "sequence_number": number, **fields}),
            )
            for number, name, fields in events
            if number > self.after
        )

    def _opening(self) -> Numbered:
        response = response_json(self.turn.known, self.caller)
        response |= {"status": "in_progress", "output": [], "error": None}
        yield 0, "created", {"response": response}
        yield 1, "in_progress", {"response": response}

    def _deltas(self, piece: Piece) -> Numbered:
        answer_id, reasoning_id = f"msg_{self.chat_id}", f"rs_{self.chat_id}"
        if piece.text:
            if answer_id not in self.indexes:
                yield _TEXT - 2, *self._add(items.answer_item(self.chat_id, None, "in_progress"))
                yield (
                    _TEXT - 1,
                    "content_part.added",
                    self._part(answer_id, part=items.text_part("")),
                )
            number = _TEXT + piece.position.offset
            yield (
                number,
                "output_text.delta",
                self._part(answer_id, delta=self._unseen(piece.text, number), logprobs=[]),
            )
        elif piece.reasoning and answer_id not in self.indexes:  # what comes later is in its `done`
            if reasoning_id not in self.indexes:
                yield 2, *self._add(items.reasoning_item(self.chat_id, None))
                yield (
                    3,
                    "reasoning_summary_part.added",
                    self._part(reasoning_id, part={"type": "summary_text", "text": ""}),
                )
            number = _REASONING + piece.position.offset
            yield (
                number,
                "reasoning_summary_text.delta",
                self._part(reasoning_id, delta=self._unseen(piece.reasoning, number)),
            )

    def _closing(self, outcome: Outcome) -> Numbered:
        response = response_json(outcome, self.caller)
        events = [event for item in response["output"] for event in self._finish(item)]
        response["output"].sort(key=lambda item: self.indexes[item["id"]])
        last = {"completed": "completed", "failed": "failed"}.get(response["status"], "incomplete")
        for number, (name, fields) in enumerate(
            [*events, (last, {"response": response})], _CLOSING
        ):
            yield number, name, fields

    def _finish(self, item: Json) -> Iterator[tuple[str, Json]]:
        item_id = item["id"]
        if item_id not in self.indexes:
            yield self._add(
                item | {"arguments": "", "status": "in_progress"} if "arguments" in item else item
            )
        place = {"item_id": item_id, "output_index": self.indexes[item_id]}
        if item["type"] == "message":
            [part] = item["content"]
            yield "output_text.done", self._part(item_id, text=part["text"], logprobs=[])
            yield "content_part.done", self._part(item_id, part=part)
        elif item["type"] == "reasoning":
            [part] = item["summary"]
            yield "reasoning_summary_text.done", self._part(item_id, text=part["text"])
            yield "reasoning_summary_part.done", self._part(item_id, part=part)
        else:
            yield "function_call_arguments.delta", place | {"delta": item["arguments"]}
            yield (
                "function_call_arguments.done",
                place | {"name": item["name"], "arguments": item["arguments"]},
            )
        yield "output_item.done", {"output_index": self.indexes[item_id], "item": item}

    def _add(self, item: Json) -> tuple[str, Json]:
        index = self.indexes[item["id"]] = len(self.indexes)
        return "output_item.added", {"output_index": index, "item": item}

    def _part(self, item_id: str, **fields: object) -> Json:
        index = "summary_index" if item_id.startswith("rs_") else "content_index"
        return {"item_id": item_id, "output_index": self.indexes[item_id], index: 0, **fields}

    def _unseen(self, text: str, number: int) -> str:
        return text[max(0, len(text) - (number - self.after)) :]
