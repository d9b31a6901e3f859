"""From the messages or input items that a caller sends, to the parts of a turn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from agents.prompts.prompt import images_in
from chats.models import ChatInfo
from chats.pipeline import stateless_loops
from chats.store.outcome import outcome_of_chat
from chats.turn import TurnRequest
from hub.api.openai.base import Json, unsupported
from hub.api.openai.call_ids import pending_by_shown_id
from hub.api.openai.tool_results import go_on_with_answer
from hub.base.errors import invalid
from hub.base.fair_share import give_way, give_way_between
from vendors.parts import (
    FilePart,
    Message,
    MessagePart,
    ReasoningPart,
    Role,
    TextPart,
    ToolCallPart,
    ToolResultPart,
)

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
}
APPROVAL_ITEMS = ("mcp_approval_request", "mcp_approval_response")
# A caller sends these back with its earlier items, but they are not context for the model.
_HUBS_OWN_ITEMS = ("reasoning", *APPROVAL_ITEMS)


@dataclass
class SplitMessages:
    """A caller's messages, split around the last thing that the user said."""

    instructions: str
    before: list[Message]
    question: str | None
    images: list[str]
    after: list[Message]

    @classmethod
    def split(cls, messages: Sequence[Message]) -> "SplitMessages":
        system = "\n\n".join(each.text for each in messages if each.role == "system")
        conversation = [each for each in messages if each.role != "system" and not each.is_empty]
        end = max(
            (n + 1 for n, message in enumerate(conversation) if message.role == "user"), default=0
        )
        start = end
        while start and conversation[start - 1].role == "user":
            start -= 1
        if any(message.name for message in conversation[start:end]):
            raise unsupported("name", "is not supported in the last user's message")
        images = images_in(conversation[start:end])
        question = "\n\n".join(each.text for each in conversation[start:end])
        if images and not question:
            question = "[image]"
        return cls(
            system, conversation[:start], question if end else None, images, conversation[end:]
        )

    @property
    def results(self) -> dict[str, str]:
        """Return the tool results that the messages end with, by call id."""
        return _last_results(self.after)

    @property
    def has_results(self) -> bool:
        return any(message.role == "tool" for message in (*self.before, *self.after))

    def put_into(
        self, request: TurnRequest, field: str, *, last_chat: ChatInfo | None
    ) -> TurnRequest:
        """Return the request with these messages in it.

        `last_chat` is the session's last chat, which any tool results go on with.
        """
        if self.after and not self.results:
            raise invalid(field, "must end with a user's message or with tool results")
        supplied = replace(
            request.supplied, instructions=self.instructions, images=self.images, after=self.after
        )
        request = replace(request, question=self.question or "", supplied=supplied)
        if supplied.options.get("tools") and not (request.session_id and request.delivery.store):
            digest = stateless_loops.digest_of_start(request)
            request = replace(request, supplied=replace(supplied, history_digest=digest))
        current = outcome_of_chat(last_chat) if last_chat else None
        if self.results and (going_on := go_on_with_answer(request, self.results, current)):
            return going_on
        if current and pending_by_shown_id(current).keys() & _last_results(self.before).keys():
            raise unsupported(field, "cannot go on after tool results. Send those alone first")
        if self.question is None:
            raise invalid(
                field, "holds no user's message, and no tool call is waiting for a result"
            )
        return request


def _last_results(messages: Sequence[Message]) -> dict[str, str]:
    last = takewhile(lambda message: message.role == "tool", reversed(messages))
    return {
        result.call_id: result.content
        for message in last
        for result in message.parts_of(ToolResultPart)
    }


def checked_message(message: Json, field: str) -> Message:
    give_way()
    role = _ROLES.get(str(message.get("role")))
    if role is None:
        raise invalid(f"{field}.role", f"must be one of {', '.join(_ROLES)}")
    content = Message(role, _content(message.get("content"), f"{field}.content"))
    for name in ("audio", "function_call"):
        if message.get(name):
            raise unsupported(f"{field}.{name}")
    if role != "user" and content.parts_of(FilePart):
        raise unsupported(f"{field}.content", "may hold images only in a user's message")
    if role == "tool":
        return Message(
            role, [ToolResultPart(_text(message, "tool_call_id", field), "", content.text)]
        )
    if calls := message.get("tool_calls"):
        if not isinstance(calls, list):
            raise invalid(f"{field}.tool_calls", "must be a list")
        parts: list[MessagePart] = [
            ReasoningPart(str(message.get("reasoning_content") or "")),
            TextPart(content.text),
        ]
        parts += [
            _call(_text(call, "id", field), call.get("function"), field)
            for call in give_way_between(calls)
        ]
        return Message("assistant", parts)
    if message.get("name"):
        return Message(role, content.parts, _text(message, "name", field))
    return content


def messages_of_items(items: str | list[Json], field: str) -> list[Message]:
    """Convert the input items of the Responses API to messages."""
    if isinstance(items, str):
        return [Message.of_text("user", items)]
    messages: list[Message] = []
    call_parts: list[MessagePart] | None = (
        None  # These are the parts of the last message, if it has calls.
    )
    for number, item in enumerate(give_way_between(items)):
        where = f"{field}.{number}"
        kind = item.get("type", "message")
        if kind == "function_call":
            if call_parts is None:
                follows_text = messages and messages[-1].role == "assistant"
                call_parts = list(messages.pop().parts) if follows_text else []
                messages.append(Message("assistant", call_parts))
            call_parts.append(_call(_text(item, "call_id", where), item, where))
        elif kind in ("message", "function_call_output"):
            if kind == "function_call_output":
                item = {
                    "role": "tool",
                    "tool_call_id": item.get("call_id"),
                    "content": item.get("output"),
                }
            messages.append(checked_message(item, where))
            call_parts = None
        elif kind not in _HUBS_OWN_ITEMS:
            raise unsupported(f"{where}.type")
    return messages


def _content(content: Any, field: str) -> list[MessagePart]:
    if content is None or isinstance(content, str):
        return [TextPart(content or "")]
    if not isinstance(content, list):
        raise invalid(field, "must be a string or a list of parts")
    parts = [
        _part(part, f"{field}.{number}") for number, part in enumerate(give_way_between(content))
    ]
    whole = Message("user", parts)
    return parts if whole.parts_of(FilePart) else [TextPart(whole.text)]


def _part(part: Any, field: str) -> MessagePart:
    kind = _text(part, "type", field)
    if kind in ("text", "input_text", "output_text"):
        return TextPart(_text(part, "text", field))
    if kind not in ("image_url", "input_image"):
        raise unsupported(f"{field}.type")
    image = part.get("image_url") if kind == "image_url" else {**part, "url": part.get("image_url")}
    url = _text(image, "url", field)
    if image.get("detail") not in (None, "auto"):
        raise unsupported(f"{field}.detail")
    return FilePart(url)


def _call(call_id: str, function: Any, field: str) -> ToolCallPart:
    return ToolCallPart(
        call_id, _text(function, "name", field), _text(function, "arguments", field)
    )


def _text(fields: Any, name: str, field: str) -> str:
    value = fields.get(name) if isinstance(fields, dict) else None
    if not isinstance(value, str):
        raise invalid(f"{field}.{name}", "must be a string")
    return value
