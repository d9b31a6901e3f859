"""A round's content as other programs write it: text, a message, or a list of messages."""

from typing import Any

import msgspec

Content = str | dict[str, Any] | list[dict[str, Any]]


def checked_content(content: Any) -> Content:
    """Raises ValueError. Keys that the hub does not know are left as they are."""
    if isinstance(content, str):
        return content
    messages = content if isinstance(content, list) else [content]
    if not messages or not all(isinstance(message, dict) for message in messages):
        raise ValueError("must be a string, a message {role, content} or a list of messages")
    for message in messages:
        if not isinstance(message.get("role"), str) or not message["role"]:
            raise ValueError("each message needs a role")
        if "content" not in message and not message.get("tool_calls"):
            raise ValueError("each message needs a content")
        _check_parts(message.get("content"))
    checked: Content = content
    return checked


def as_messages(content: Content, role: str) -> list[dict[str, Any]]:
    if isinstance(content, str):
        return [{"role": role, "content": content}]
    return content if isinstance(content, list) else [content]


def flat_messages(content: Content, role: str) -> list[dict[str, str]]:
    return [
        {"role": m["role"], "content": _text(m.get("content"))} for m in as_messages(content, role)
    ]


def flat_text(content: Content, role: str) -> str:
    """What this role said. Another program's system prompt is not part of its user's question."""
    messages = flat_messages(content, role)
    said = [message for message in messages if message["role"] == role] or messages
    return "\n\n".join(message["content"] for message in said if message["content"])


def to_column(content: Content) -> str | None:
    """As text, because MySQL's JSON type would reorder keys. Plain text needs no second copy."""
    return None if isinstance(content, str) else msgspec.json.encode(content).decode()


def from_column(column: str | None, text: str | None) -> Content:
    content: Content = msgspec.json.decode(column) if column else text or ""
    return content


def _check_parts(parts: Any) -> None:
    if parts is None or isinstance(parts, str):
        return
    if not isinstance(parts, list) or not all(isinstance(part, dict) for part in parts):
        raise ValueError("a message's content must be a string or a list of parts")
    if not all(isinstance(part.get("text", ""), str) for part in parts):
        raise ValueError("a part's text must be a string")


def _text(parts: Any) -> str:
    if not isinstance(parts, list):
        return parts or ""
    texts = [part["text"] for part in parts if part.get("text")]
    # A message with nothing to read still has to hold its place in a conversation.
    return "\n".join(texts) or " ".join(f"[{part.get('type', 'part')}]" for part in parts)
