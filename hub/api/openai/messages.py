"""From the messages or input items that a caller sends, to the parts of a turn."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from agents.notes import awaiting_caller, calling_message
from agents.prompts.prompt import images_in
from chats.models import ChatInfo
from hub.api.openai.base import Json, unsupported
from hub.base.errors import invalid
from hub.base.fair_share import give_way, giving_way
from vendors.types import Message

_ROLES = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
}


@dataclass
class SplitMessages:
    """Around the last thing that the user said."""

    instructions: str
    before: list[Message]
    question: str | None
    images: list[str]
    after: list[Message]

    @classmethod
    def split(cls, messages: Sequence[Message]) -> "SplitMessages":
        system = "\n\n".join(text_of(m) for m in messages if m["role"] == "system")
        talk = [m for m in messages if m["role"] != "system" and (m["content"] or len(m) > 2)]
        end = max((n + 1 for n, message in enumerate(talk) if message["role"] == "user"), default=0)
        start = end
        while start and talk[start - 1]["role"] == "user":
            start -= 1
        if any("name" in message for message in talk[start:end]):
            raise unsupported("name", "is not supported in the last user's message")
        images = images_in(talk[start:end])
        question = "\n\n".join(map(text_of, talk[start:end])) or "[image]" * bool(images)
        return cls(system, talk[:start], question if end else None, images, talk[end:])

    @property
    def results(self) -> dict[str, str]:
        """Of the tool calls that the messages end with."""
        last = takewhile(lambda message: message["role"] == "tool", reversed(self.after))
        return {message["tool_call_id"]: message["content"] for message in last}

    @property
    def has_results(self) -> bool:
        return any(message["role"] == "tool" for message in (*self.before, *self.after))

    def turn_fields(self, field: str, *, waiting: ChatInfo | None) -> Json:
        """`waiting` is the chat that the session ends with, which tool results go on with."""
        if self.after and not self.results:
            raise invalid(field, "must end with a user's message or with tool results")
        fields: Json = {"instructions": self.instructions, "images": self.images}
        if self.results and waiting and awaiting_caller(waiting.notes or ()):
            return fields | {
                "question": waiting.question,
                "chat_id": waiting.chat_id,
                "tool_results": self.results,
            }
        unanswered = (
            {call["id"] for call in awaiting_caller(waiting.notes or ())} if waiting else ()
        )
        if any(message.get("tool_call_id") in unanswered for message in self.before):
            raise unsupported(field, "cannot go on after tool results. Send those alone first")
        if self.question is None:
            raise invalid(
                field, "holds no user's message, and no tool call is waiting for a result"
            )
        return fields | {"question": self.question, "after": self.after}


def text_of(message: Message) -> str:
    content = message["content"]
    return (
        content
        if isinstance(content, str)
        else "\n".join(p["text"] for p in content if "text" in p)
    )


def checked_message(given: Json, field: str) -> Message:
    give_way()
    role = _ROLES.get(str(given.get("role")))
    if role is None:
        raise invalid(f"{field}.role", f"must be one of {', '.join(_ROLES)}")
    message = {"role": role, "content": _content(given.get("content"), f"{field}.content")}
    for name in ("audio", "function_call"):
        if given.get(name):
            raise unsupported(f"{field}.{name}")
    if role != "user" and not isinstance(message["content"], str):
        raise unsupported(f"{field}.content", "may hold images only in a user's message")
    if given.get("name") and role != "tool":
        message["name"] = _text(given, "name", field)
    if role == "tool":
        message["tool_call_id"] = _text(given, "tool_call_id", field)
    if calls := given.get("tool_calls"):
        if not isinstance(calls, list):
            raise invalid(f"{field}.tool_calls", "must be a list")
        notes = [
            _call(_text(call, "id", field), call.get("function"), field)
            for call in giving_way(calls)
        ]
        return calling_message(
            text_of(message), notes, reasoning_content=str(given.get("reasoning_content") or "")
        )
    return message


def messages_of_items(items: str | list[Json], field: str) -> list[Message]:
    """The input items of the Responses API, as messages."""
    if isinstance(items, str):
        return [{"role": "user", "content": items}]
    messages: list[Message] = []
    for number, item in enumerate(giving_way(items)):
        where, kind = f"{field}.{number}", item.get("type", "message")
        if kind == "message":
            messages.append(checked_message(item, where))
        elif kind == "function_call":
            calling = calling_message("", [_call(_text(item, "call_id", where), item, where)])
            if messages and messages[-1]["role"] == "assistant":
                messages[-1].setdefault("tool_calls", []).extend(calling["tool_calls"])
            else:
                messages.append(calling)
        elif kind == "function_call_output":
            result = {
                "role": "tool",
                "tool_call_id": item.get("call_id"),
                "content": item.get("output"),
            }
            messages.append(checked_message(result, where))
        elif kind != "reasoning":  # ours, sent back: it is not context
            raise unsupported(f"{where}.type")
    return messages


def _content(given: Any, field: str) -> str | list[Json]:
    if given is None or isinstance(given, str):
        return given or ""
    if not isinstance(given, list):
        raise invalid(field, "must be a string or a list of parts")
    parts = [_part(part, f"{field}.{number}") for number, part in enumerate(giving_way(given))]
    return parts if any("image_url" in part for part in parts) else text_of({"content": parts})


def _part(part: Any, field: str) -> Json:
    kind = _text(part, "type", field)
    if kind in ("text", "input_text", "output_text"):
        return {"type": "text", "text": _text(part, "text", field)}
    if kind not in ("image_url", "input_image"):
        raise unsupported(f"{field}.type")
    image = part.get("image_url") if kind == "image_url" else {**part, "url": part.get("image_url")}
    url = _text(image, "url", field)
    if image.get("detail") not in (None, "auto"):
        raise unsupported(f"{field}.detail")
    return {"type": "image_url", "image_url": {"url": url}}


def _call(call_id: str, function: Any, field: str) -> Json:
    return {"id": call_id, **{name: _text(function, name, field) for name in ("name", "arguments")}}


def _text(given: Any, name: str, field: str) -> str:
    if not isinstance(given, dict) or not isinstance(value := given.get(name), str):
        raise invalid(f"{field}.{name}", "must be a string")
    return value
