"""Chats as the items of the Responses and Conversations APIs. An item's id is a kind and its chat."""

from collections.abc import Iterable
from itertools import dropwhile, islice
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from chats.models import State
from chats.parts import Call, Result
from chats.store.batching import BATCH_BYTES
from chats.store.outcome import Outcome
from hub.api.openai.base import Json
from hub.base.fair_share import giving_way
from hub.base.jsonstream import encode
from vendors.wires.chat_messages import message_from_json


def text_part(text: str) -> Json:
    return {"type": "output_text", "text": text, "annotations": [], "logprobs": []}


def answer_item(chat_id: str, text: str | None, status: str) -> Json:
    content = [] if text is None else [text_part(text)]
    return {
        "id": f"msg_{chat_id}",
        "type": "message",
        "role": "assistant",
        "status": status,
        "content": content,
    }


def reasoning_item(chat_id: str, text: str | None) -> Json:
    summary = [] if text is None else [{"type": "summary_text", "text": text}]
    return {"id": f"rs_{chat_id}", "type": "reasoning", "summary": summary}


def callers_tool_items(outcome: Outcome) -> list[Json]:
    """The calls of the caller's own tools, and the results that it has sent."""
    tool_parts = [part for part in outcome.parts if isinstance(part, Call | Result)]
    theirs = {part.key for part in tool_parts if isinstance(part, Call) and part.by_caller}
    return [
        _tool_item(part, f"{number}_{outcome.chat.chat_id}")
        for number, part in enumerate(tool_parts, 1 if outcome.run.sources else 0)
        if part.key in theirs
    ]


def input_items(outcome: Outcome) -> list[Json]:
    chat, items = outcome.chat, []
    before = enumerate((chat.inputs or {}).get("before", ()))
    messages = [
        (f"in{n}", m["role"], message_from_json(m).text) for n, m in before if m["role"] != "tool"
    ]
    for kind, role, text in [*messages, ("in", "user", outcome.question)]:
        part = text_part(text) if role == "assistant" else {"type": "input_text", "text": text}
        item = {
            "id": f"{kind}_{chat.chat_id}",
            "type": "message",
            "role": role,
            "status": "completed",
        }
        items += [item | {"content": [part]}] * bool(text)
    return items


def items_of(outcome: Outcome) -> list[Json]:
    items = input_items(outcome) + callers_tool_items(outcome)
    status = "completed" if outcome.state == State.COMPLETED else "incomplete"
    return items + [answer_item(outcome.chat.chat_id, outcome.answer, status)] * bool(
        outcome.answer
    )


def list_json(items: list[Json], *, has_more: bool = False) -> Json:
    ends = {
        "first_id": items[0]["id"] if items else None,
        "last_id": items[-1]["id"] if items else None,
    }
    return {"object": "list", "data": items, **ends, "has_more": has_more}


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
        for item in giving_way(items):
            size += len(encode(item))
            if found and (len(found) == self.limit or size > BATCH_BYTES):
                return list_json(found, has_more=True)
            found.append(item)
        return list_json(found)


def _tool_item(part: Call | Result, suffix: str) -> Json:
    item = {"id": f"fc{suffix}", "status": "completed"}
    if isinstance(part, Result):
        return item | {
            "type": "function_call_output",
            "call_id": part.call_id,
            "output": part.content,
        }
    return item | {
        "type": "function_call",
        "call_id": part.id,
        "name": part.name,
        "arguments": part.arguments,
    }
