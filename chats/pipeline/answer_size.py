"""How much of an answer the database can store."""

import json
from collections.abc import Sequence

from chats.models import State
from chats.parts import AnswerPart, plain_parts, reasoning_of, text_of
from chats.store.parts import encode
from chats.turn import Ending, Turn
from hub.base.packets import longest_start, max_allowed_packet, size_in_statement

TOO_LARGE = Ending(
    State.FAILED,
    "answer_too_large",
    "The answer is larger than the database accepts (MySQL's max_allowed_packet). "
    "Only its start is stored.",
)

_ALWAYS_FITS = 256 * 1024  # The database is not asked about fewer bytes than this.
_OTHER_COLUMNS = 64 * 1024
_MAX_JSON_GROWTH = 7  # A control character takes this many bytes in a statement's JSON.


def fits_in_a_statement(text: str) -> bool:
    return _room_for(size_in_statement(text)) is None


def cut_output(
    turn: Turn, committed: Sequence[AnswerPart], output: Sequence[AnswerPart]
) -> list[AnswerPart] | None:
    """Return None if the output fits. Otherwise return its start: text first, then reasoning."""
    text, reasoning = text_of(output), reasoning_of(output)
    # A re-answer writes the question and its inputs in the same statement as the answer.
    inputs = json.dumps(turn.chat.inputs) if turn.chat.inputs else ""
    others = turn.request.question, inputs, text_of(committed), reasoning_of(committed)
    taken = sum(map(size_in_statement, others))
    needs_rows = bool(committed) or not is_plain(output)
    size = size_in_statement(encode(output) if needs_rows else text + reasoning)
    if (room := _room_for(taken + size)) is None:
        return None
    room = (room - taken) // _MAX_JSON_GROWTH if committed else room - taken
    text = longest_start(text, room)
    return plain_parts(longest_start(reasoning, room - size_in_statement(text)), text)


def is_plain(parts: Sequence[AnswerPart]) -> bool:
    """Tell whether an answer is only reasoning followed by text, and so needs no rows."""
    return list(parts) == plain_parts(reasoning_of(parts), text_of(parts))


def _room_for(size: int) -> int | None:
    """Return the bytes that a statement has room for, if those are fewer than `size`."""
    if size <= _ALWAYS_FITS or (packet := max_allowed_packet()) is None:
        return None
    return room if (room := packet - _OTHER_COLUMNS) < size else None
