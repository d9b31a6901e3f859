"""A round's content as other programs write it: text, a message, or a list of messages."""

from typing import Any

import msgspec

from chats.models import Exchange

Content = str | dict[str, Any] | list[dict[str, Any]]


def checked_content(content: Any) -> Content:
    """Validate the content, or raise ValueError. Keys that the hub does not know are kept."""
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


def text_of_role(role: str, flat: list[dict[str, str]]) -> str:
    """Join the text of this role's messages, or of all messages if it has none.

    This keeps another program's system prompt out of its user's question.
    """
    of_role = [message for message in flat if message["role"] == role] or flat
    return "\n\n".join(message["content"] for message in of_role if message["content"])


def columns(request: Content, response: Content) -> dict[str, Any]:
    """Return the columns that store this content.

    JSON is stored as text, because MySQL's JSON type would reorder its keys. Plain text needs no
    second copy.
    """
    written = {
        name: None if isinstance(value, str) else msgspec.json.encode(value).decode()
        for name, value in [("request_content", request), ("response_content", response)]
    }
    flat = [*flat_messages(request, "user"), *flat_messages(response, "assistant")]
    return {**written, "flat_content": flat if any(written.values()) else None}


def columns_after_change(chat: Exchange, question: str, answer: str) -> dict[str, Any]:
    """Return the columns after an edit.

    A question or answer whose text is unchanged keeps the form in which it was written.
    """
    request = from_column(chat.request_content, question) if question == chat.question else question
    response = from_column(chat.response_content, answer) if answer == chat.answer else answer
    return {"question": question, "answer": answer, **columns(request, response)}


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
