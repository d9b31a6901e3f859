"""Chats as the items of the Responses and Conversations APIs.

An item's id is its kind, a number if the chat can have several, and the chat's id: `msg_<chat>`,
`msg4_<chat>`. An approval request is named after its call instead: `mcpr_<key>`.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile, islice
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, Field

from chats.parts import AnswerPart, Call, Decision, Result
from chats.store.batching import BATCH_BYTES
from chats.store.outcome import Outcome
from hub.api.openai.base import Json
from hub.api.openai.call_ids import shown_call_ids
from hub.api.openai.mcp_tool import server_label_of
from hub.base.fair_share import give_way_between
from hub.base.jsonstream import encode
from vendors.parts import ReasoningPart, TextPart
from vendors.wires.chat_messages import message_from_json

APPROVAL_REQUEST_PREFIX = "mcpr_"


class PlacedItem(NamedTuple):
    position: int  # This is the position of its first part in the answer.
    item: Json
    key: str = ""  # This names the call that it is about. Text and reasoning have none.


@dataclass(slots=True)
class OutputItem:
    """A stretch of text or of reasoning that nothing visible interrupts. It makes one item."""

    id: str
    position: int
    is_reasoning: bool
    pieces: list[str] = field(default_factory=list)

    def item(self, status: str = "completed") -> Json:
        """While it is in progress, the item is empty."""
        parts = [] if status == "in_progress" else [self.part("".join(self.pieces))]
        if self.is_reasoning:
            return {"id": self.id, "type": "reasoning", "summary": parts}
        return _message(self.id, "assistant", parts, status)

    def part(self, text: str) -> Json:
        return {"type": "summary_text", "text": text} if self.is_reasoning else _output_text(text)


class OutputItems:
    """Groups an answer's output into items, in the same way for stored parts and a live feed."""

    def __init__(self, chat_id: str, earlier_parts: Sequence[AnswerPart] = ()) -> None:
        self.all: list[OutputItem] = []
        self.current: OutputItem | None = None
        self._chat_id = chat_id
        self._kinds_seen = {
            isinstance(part, ReasoningPart)
            for part in earlier_parts
            if isinstance(part, TextPart | ReasoningPart) and part.text
        }

    def add(self, position: int, text: str, *, is_reasoning: bool) -> OutputItem:
        """Add the text, and return the item that it has become part of."""
        if self.current is None or self.current.is_reasoning != is_reasoning:
            kind = "rs" if is_reasoning else "msg"
            number = position if is_reasoning in self._kinds_seen else ""
            self._kinds_seen.add(is_reasoning)
            self.current = OutputItem(f"{kind}{number}_{self._chat_id}", position, is_reasoning)
            self.all.append(self.current)
        self.current.pieces.append(text)
        return self.current

    def interrupt(self) -> None:
        self.current = None


def question_items(outcome: Outcome) -> list[Json]:
    """Return items for the earlier messages that the caller sent, and for the question."""
    chat_id = outcome.chat.chat_id
    earlier_messages = enumerate((outcome.chat.inputs or {}).get("before", ()))
    messages = [
        (f"in{number}_{chat_id}", message["role"], message_from_json(message).text)
        for number, message in earlier_messages
        if message["role"] != "tool"
    ]
    messages.append((f"in_{chat_id}", "user", outcome.question))
    return [
        _message(item_id, role, [_output_text(text) if role == "assistant" else _input_text(text)])
        for item_id, role, text in messages
        if text
    ]


def answer_items(outcome: Outcome, *, is_cut_off: bool = False) -> list[PlacedItem]:
    """Return the answer's items in the order in which things happened.

    The agent's own calls are shown only if they need approval.
    """
    calls = list(_call_items(outcome))
    interruptions = {each.position for each in calls}
    output_items = OutputItems(outcome.chat.chat_id)
    for position, part in enumerate(outcome.parts):
        if position in interruptions:
            output_items.interrupt()
        elif isinstance(part, TextPart | ReasoningPart) and part.text:
            output_items.add(position, part.text, is_reasoning=isinstance(part, ReasoningPart))
    unfinished = output_items.current if is_cut_off else None
    written = [
        PlacedItem(each.position, each.item("incomplete" if each is unfinished else "completed"))
        for each in output_items.all
    ]
    return sorted([*written, *calls], key=lambda each: each.position)


def list_json(items: list[Json], *, has_more: bool = False) -> Json:
    return {
        "object": "list",
        "data": items,
        "first_id": items[0]["id"] if items else None,
        "last_id": items[-1]["id"] if items else None,
        "has_more": has_more,
    }


class ItemPaging(BaseModel):
    limit: Annotated[int, Field(ge=1, le=100)] = 20
    order: Literal["asc", "desc"] = "desc"
    after: str = ""

    def page(self, in_order: Iterable[Json]) -> Json:
        items = iter(in_order)
        if self.after:
            items = islice(dropwhile(lambda item: item["id"] != self.after, items), 1, None)
        found: list[Json] = []
        size = 0
        for item in give_way_between(items):
            size += len(encode(item))
            if found and (len(found) == self.limit or size > BATCH_BYTES):
                return list_json(found, has_more=True)
            found.append(item)
        return list_json(found)


def _call_items(outcome: Outcome) -> Iterator[PlacedItem]:
    chat_id = outcome.chat.chat_id
    call_ids = shown_call_ids(outcome.parts)
    # A function item's number counts the sources, and every call and result, that come before it.
    number = 1 if outcome.run.sources else 0
    for position, part in enumerate(outcome.parts):
        if isinstance(part, Decision):
            yield PlacedItem(position, _approval_response(part, position, chat_id), part.key)
        elif isinstance(part, Call | Result):
            if part.key in call_ids:
                item = _function_item(part, f"fc{number}_{chat_id}", call_ids[part.key])
                yield PlacedItem(position, item, part.key)
            elif isinstance(part, Call) and part.approval:
                item = _approval_request(part, server_label_of(outcome.run))
                yield PlacedItem(position, item, part.key)
            number += 1


def _function_item(part: Call | Result, item_id: str, call_id: str) -> Json:
    item = {"id": item_id, "call_id": call_id, "status": "completed"}
    if isinstance(part, Result):
        return item | {"type": "function_call_output", "output": part.content}
    return item | {"type": "function_call", "name": part.name, "arguments": part.arguments}


def _approval_request(call: Call, server_label: str) -> Json:
    return {
        "id": APPROVAL_REQUEST_PREFIX + call.key,
        "type": "mcp_approval_request",
        "server_label": server_label,
        "name": call.name,
        "arguments": call.arguments,
        "approval": call.approval,
    }


def _approval_response(decision: Decision, position: int, chat_id: str) -> Json:
    return {
        "id": f"mcpa{position}_{chat_id}",
        "type": "mcp_approval_response",
        "approval_request_id": APPROVAL_REQUEST_PREFIX + decision.key,
        "approve": decision.approved,
        "reason": decision.reason or None,
    }


def _message(item_id: str, role: str, content: list[Json], status: str = "completed") -> Json:
    return {"id": item_id, "type": "message", "role": role, "status": status, "content": content}


def _input_text(text: str) -> Json:
    return {"type": "input_text", "text": text}


def _output_text(text: str) -> Json:
    return {"type": "output_text", "text": text, "annotations": [], "logprobs": []}
