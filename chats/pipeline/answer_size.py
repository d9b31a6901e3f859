"""How much of an answer the database can store."""

import json
from dataclasses import dataclass

from agents.notes import Note
from chats.models import State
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


@dataclass(frozen=True, slots=True)
class StorableAnswer:
    text: str
    reasoning: str
    notes: list[Note]
    is_cut: bool = False


def storable_answer(turn: Turn) -> StorableAnswer:
    """The whole answer if it fits. Otherwise tool calls come first, then text, then reasoning."""
    whole = StorableAnswer(turn.reply.text, turn.reply.reasoning, turn.reply.notes[:])
    # A re-answer writes the question and its inputs in the same statement as the answer.
    question_size = size_in_statement(turn.request.question) + _json_size(turn.chat.inputs)
    notes_size = _json_size(whole.notes)
    size = notes_size + size_in_statement(whole.text) + size_in_statement(whole.reasoning)
    if question_size + size <= _ALWAYS_FITS or (packet := max_allowed_packet()) is None:
        return whole
    room = packet - _OTHER_COLUMNS - question_size
    if size <= room:
        return whole
    notes = []
    if notes_size <= room:
        notes, room = whole.notes, room - notes_size
    text = longest_start(whole.text, room)
    reasoning = longest_start(whole.reasoning, room - size_in_statement(text))
    return StorableAnswer(text, reasoning, notes, is_cut=True)


def _json_size(value: object) -> int:
    return size_in_statement(json.dumps(value)) if value else 0
