"""MySQL refuses a statement larger than `max_allowed_packet`, and closes the connection."""

from django.db import connection

_ESCAPED = b"\0\n\r\\'\"\x1a"  # Each of these takes two bytes in a statement.


def max_allowed_packet() -> int | None:
    """Return the limit in bytes, or None on SQLite."""
    if connection.vendor != "mysql":
        return None
    with connection.cursor() as cursor:
        cursor.execute("SELECT @@max_allowed_packet")
        return int(cursor.fetchone()[0])


def size_in_statement(text: str) -> int:
    data = text.encode(errors="replace")
    escapes = len(data) - len(data.translate(None, _ESCAPED))
    return len(data) + escapes


def longest_start(text: str, room: int) -> str:
    """Return as much of the text as takes at most `room` bytes of a statement."""
    fits = 0
    too_long = min(len(text), room) + 1
    while too_long - fits > 1:
        middle = (fits + too_long) // 2
        size = size_in_statement(text[fits:middle])
        if size <= room:
            fits = middle
            room -= size
        else:
            too_long = middle
    return text[:fits]
