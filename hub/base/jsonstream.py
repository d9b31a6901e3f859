"""JSON, whole or a piece at a time."""

import json
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec
from django.db.models import Model, QuerySet
from pydantic import BaseModel

from hub.base.fair_share import give_way, give_way_between

M = TypeVar("M", bound=Model)

_SCAN_BYTES = 2**16

encode = msgspec.json.Encoder(enc_hook=BaseModel.model_dump).encode


def nested_deeper_than(levels: int, value: Any) -> bool:
    level = [value]
    for _ in give_way_between(range(levels + 1)):
        containers = [each for each in level if type(each) in (dict, list)]
        if not containers:
            return False
        level = [item for c in containers for item in (c.values() if type(c) is dict else c)]
    return True


def has_more_values_than(max_values: int, data: bytes | bytearray) -> bool:
    """Count the JSON's values without parsing it, as tiny values take thirty times their size.

    Each value but the outermost follows a comma or an opening bracket that is outside any string.
    """
    if len(data) <= max_values:
        return False
    count = 0
    in_string = False
    escape = b""
    for start in give_way_between(range(0, len(data), _SCAN_BYTES)):
        piece = escape + data[start : start + _SCAN_BYTES]
        if b"\\" in piece:
            piece = piece.replace(b"\\\\", b"").replace(b'\\"', b"")
        escape = b"\\" if piece.endswith(b"\\") else b""
        parts = piece.split(b'"')
        outside = b"".join(parts[1::2] if in_string else parts[::2])
        quote_count = len(parts) - 1
        if quote_count % 2 == 1:
            in_string = not in_string
        count += outside.count(b",") + outside.count(b"[") + outside.count(b"{")
        if count > max_values:
            return True
    return False


def why_not_storable(value: Any) -> str | None:
    """Python's own JSON parser, which forms use, takes more than a JSON column does."""
    if nested_deeper_than(64, value):
        return "This is nested too deeply."
    try:
        as_mysql_reads_it = json.loads(json.dumps(value), parse_int=float)
        give_way()
        json.dumps(as_mysql_reads_it, allow_nan=False, ensure_ascii=False).encode()
    except ValueError:
        return "This holds NaN, a number past 1e308 or half of a character, which cannot be stored."
    return None


class Lazy(dict[str, Any]):
    """An object whose values may be iterators, or other Lazy objects."""


def encode_lazily(value: Any) -> Iterator[bytes]:
    if isinstance(value, Lazy):
        for number, (key, item) in enumerate(value.items()):
            yield (b"," if number else b"{") + encode(key) + b":"
            yield from encode_lazily(item)
        yield b"}"
    elif isinstance(value, Iterator):
        yield b"["
        for number, item in enumerate(value):
            if number:
                yield b","
            yield from encode_lazily(item)
        yield b"]"
    else:
        yield encode(value)


def batches(rows: QuerySet[M], size: int = 200) -> Iterator[list[M]]:
    """Yield batches, with a query for each. MySQL's client would hold a whole `iterator()`."""
    remaining = rows = rows.order_by("pk")
    while batch := list(remaining[:size]):
        yield batch
        remaining = rows.filter(pk__gt=batch[-1].pk)
