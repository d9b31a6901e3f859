"""What an MCP tool returned, as text and images for a model."""

import base64
import re
from typing import TYPE_CHECKING, Any

import msgspec

from agents.tools.tool import ToolOutput
from hub.base.jsonstream import encode

if TYPE_CHECKING:
    from mcp import types

MAX_IMAGES = 8
MAX_IMAGE_BYTES = 2 * 2**20  # This is for all of a result's images, before base64.

# A vendor refuses the whole request if an image is not of the type that it claims, so the bytes
# decide.
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
}


def output_of(result: "types.CallToolResult") -> ToolOutput:
    images = _Images()
    lines = [_describe(block, images) for block in result.content]
    texts = [block.text for block in result.content if block.type == "text"]
    structure = result.structured_content
    if not any(lines):
        lines = [encode(structure).decode()]
    elif structure is not None and not _text_repeats(texts, structure):
        lines.append(encode(structure).decode())
    return ToolOutput("\n".join(lines), result.is_error, tuple(images.urls))


def error_text(error: "types.ErrorData") -> str:
    details = "" if error.data is None else f"\n{encode(error.data).decode()}"
    return f"Error {error.code}: {error.message}{details}"


class _Images:
    def __init__(self) -> None:
        self.urls: list[str] = []
        self._bytes_left = MAX_IMAGE_BYTES

    def add(self, encoded: str, claimed_type: str | None) -> str:
        """Keep the image if it can be sent. Returns what stands for it in the text."""
        try:
            data = base64.b64decode(encoded)
        except ValueError:
            return _left_out(claimed_type, "it is not valid base64")
        matches = (kind for kind, start in _SIGNATURES.items() if re.match(start, data, re.DOTALL))
        if (media_type := next(matches, None)) is None:
            return _left_out(claimed_type, "it is not a PNG, JPEG, GIF or WebP image")
        if len(self.urls) == MAX_IMAGES:
            return _left_out(media_type, f"a result can have {MAX_IMAGES} images")
        if len(data) > self._bytes_left:
            return _left_out(media_type, f"a result can have {MAX_IMAGE_BYTES >> 20} MiB of images")
        self._bytes_left -= len(data)
        self.urls.append(f"data:{media_type};base64,{base64.b64encode(data).decode()}")
        return f"[image {len(self.urls)}]"


def _describe(block: "types.ContentBlock", images: _Images) -> str:
    if block.type == "text":
        return block.text
    if block.type == "image":
        return images.add(block.data, block.mime_type)
    if block.type == "audio":
        return _left_out(block.mime_type, "audio is not passed on")
    if block.type == "resource_link":
        about = ": ".join(filter(None, [block.name, block.description]))
        return f"[link {block.uri}] {about}"
    return f"[resource {block.resource.uri}]\n{_content_of(block.resource, images)}"


def _content_of(resource: Any, images: _Images) -> str:
    if hasattr(resource, "text"):
        return str(resource.text)
    if (resource.mime_type or "").startswith("image/"):
        return images.add(resource.blob, resource.mime_type)
    return _left_out(resource.mime_type, "binary data is not passed on")


def _left_out(media_type: str | None, why: str) -> str:
    return f"[{media_type or 'data'} left out: {why}]"


def _text_repeats(texts: list[str], structure: Any) -> bool:
    """Whether the text holds the same value, as the protocol recommends that it does."""
    if any(_text_equals(text, structure) for text in texts):
        return True
    # The official SDK wraps any value but an object in "result". For a list, it sends one text for
    # each item.
    if not (isinstance(structure, dict) and structure.keys() == {"result"}):
        return False
    value = structure["result"]
    if any(_text_equals(text, value) for text in texts):
        return True
    if not (isinstance(value, list) and value and len(value) == len(texts)):
        return False
    return all(map(_text_equals, texts, value))


def _text_equals(text: str, value: Any) -> bool:
    try:
        return bool(text == value or msgspec.json.decode(text) == value)
    except (msgspec.DecodeError, RecursionError):
        return False
