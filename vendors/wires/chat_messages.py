"""Messages as the JSON of Chat Completions, and back again."""

from collections.abc import Sequence
from typing import Any

from vendors.parts import (
    FilePart,
    Message,
    MessagePart,
    ReasoningPart,
    TextPart,
    ToolCallPart,
    ToolResultPart,
)

Json = dict[str, Any]


def message_json(message: Message) -> Json:
    """Encode a message.

    One that calls tools also holds the reasoning behind the calls, which some vendors want.
    """
    if message.is_plain_text:
        return {"role": message.role, "content": message.text}
    for result in message.parts_of(ToolResultPart):
        return {"role": "tool", "tool_call_id": result.call_id, "content": result.content}
    written: Json = {"role": message.role, "content": _content(message)}
    if message.name:
        written["name"] = message.name
    if calls := message.parts_of(ToolCallPart):
        written["tool_calls"] = [call_json(call) for call in calls]
        reasoning = message.parts_of(ReasoningPart)
        if text := "".join(part.text for part in reasoning):
            written["reasoning_content"] = text
        if signature := "".join(part.opaque.data for part in reasoning if part.opaque):
            written["encrypted_content"] = signature
    return written


def call_json(call: ToolCallPart) -> Json:
    function = {"name": call.name, "arguments": call.arguments}
    return {"id": call.id, "type": "function", "function": function}


def message_from_json(written: Json) -> Message:
    """Decode a message whose JSON has been checked, such as one from `message_json`."""
    content = written["content"]
    if written["role"] == "tool":
        return Message("tool", [ToolResultPart(written["tool_call_id"], "", content)])
    parts: list[MessagePart] = []
    if reasoning := written.get("reasoning_content"):
        parts.append(ReasoningPart(reasoning))
    if isinstance(content, str):
        parts.append(TextPart(content))
    else:
        parts += [
            TextPart(each["text"]) if "text" in each else FilePart(each["image_url"]["url"])
            for each in content
        ]
    for call in written.get("tool_calls", ()):
        parts.append(
            ToolCallPart(call["id"], call["function"]["name"], call["function"]["arguments"])
        )
    return Message(written["role"], parts, written.get("name", ""))


def with_results_files_shown(messages: Sequence[Message]) -> list[Message]:
    """Add a user's message with the tools' images after each step's results.

    A tool's own message can hold only text.
    """
    shown: list[Message] = []
    files: list[MessagePart] = []
    for message in messages:
        if files and message.role != "tool":
            shown.append(Message("user", files))
            files = []
        shown.append(message)
        if message.role == "tool":
            for result in message.parts_of(ToolResultPart):
                if result.files:
                    files += [TextPart(f"The tool {result.name} returned:"), *result.files]
    return [*shown, Message("user", files)] if files else shown


def _content(message: Message) -> str | list[Json]:
    """Return a plain string where possible, because some models refuse a list of parts."""
    if not message.parts_of(FilePart):
        return message.text
    return [
        {"type": "text", "text": part.text}
        if isinstance(part, TextPart)
        else {"type": "image_url", "image_url": {"url": part.url}}
        for part in message.parts
        if isinstance(part, TextPart | FilePart)
    ]
