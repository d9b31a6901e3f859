"""A turn's text as it grows, for any number of listeners.

A listener is only a position in that text. One that falls behind costs no memory, holds back
nobody, and gets larger pieces when it reads again.
"""

import asyncio
import io
import sys
from collections.abc import AsyncGenerator
from typing import NamedTuple

from agents.notes import Note
from chats.models import State
from chats.store.outcome import Outcome

KEEP_ALIVE_SECONDS = 15
_PIECE_CHARS = 65_536


class Position(NamedTuple):
    """How many characters of each kind a listener has had, and how many notes."""

    text: int = 0
    reasoning: int = 0
    notes: int = 0

    def earliest(self, other: "Position") -> "Position":
        return Position(*map(min, self, other))

    def includes(self, other: "Position") -> bool:
        return self.earliest(other) == other


END = Position(sys.maxsize, sys.maxsize, sys.maxsize)


class Source(NamedTuple):
    vendor: str = ""
    model: str = ""
    response_id: str = ""


class Piece(NamedTuple):
    """Text, reasoning or a note, never two of them, and the position after it."""

    position: Position
    source: Source
    text: str = ""
    reasoning: str = ""
    note: Note | None = None


class Silence:
    """Nothing has come for a while. Proxies close a connection on which nothing is sent."""


Event = Piece | Silence | Outcome


class _Text:
    def __init__(self) -> None:
        self._buffer = io.StringIO(newline="")
        self.length = 0

    def append(self, text: str) -> None:
        if text:
            self._buffer.seek(self.length)
            self.length += self._buffer.write(text)

    def read(self, start: int, most: int = -1) -> str:
        self._buffer.seek(start)
        return self._buffer.read(most)


class Feed:
    """Used on the event loop only, once it is made."""

    def __init__(self) -> None:
        self.source = Source()
        self.text, self.reasoning = _Text(), _Text()
        self.notes: list[Note] = []
        self.outcome: Outcome | None = None
        self._waiting: list[asyncio.Future[bool]] = []
        self._timer: asyncio.TimerHandle | None = None

    def add(self, text: str, reasoning: str) -> None:
        self.text.append(text)
        self.reasoning.append(reasoning)
        self._wake()

    def add_note(self, note: Note) -> None:
        self.notes.append(note)
        self._wake()

    @property
    def end_position(self) -> Position:
        return Position(self.text.length, self.reasoning.length, len(self.notes))

    def merge(self, piece: Piece) -> bool:
        """Add what is new in a piece from another process. False if text before it is missing."""
        if piece.note:
            in_step = self.end_position.includes(
                piece.position._replace(notes=piece.position.notes - 1)
            )
            if in_step and piece.position.notes > len(self.notes):
                self.add_note(piece.note)
            return in_step
        text, content = (self.text, piece.text) if piece.text else (self.reasoning, piece.reasoning)
        start = (piece.position.text if piece.text else piece.position.reasoning) - len(content)
        if start > text.length:
            return False
        self.source = piece.source
        text.append(content[text.length - start :])
        self._wake()
        return True

    def catch_up(self, stored: Outcome) -> bool:
        """Add what is new in the database's copy. True if that ends the feed."""
        if not self.source.response_id:
            self.source = Source(stored.run.vendor, stored.run.model)
        text, reasoning = (
            stored.answer[self.text.length :],
            stored.run.reasoning[self.reasoning.length :],
        )
        self.notes += stored.notes[len(self.notes) :]
        if text or reasoning or stored.notes:
            self.add(text, reasoning)
        if stored.state != State.RUNNING:
            self.end(stored)
        return self.outcome is not None

    def end(self, outcome: Outcome) -> None:
        self.outcome = outcome
        if self._timer:
            self._timer.cancel()
            self._timer = None
        self._wake()

    async def listen(self, position: Position = Position()) -> AsyncGenerator[Event, None]:
        """The pieces after `position`, then the outcome."""
        while True:
            if piece := self._piece_at(position):
                position = piece.position
                yield piece
            elif self.outcome:
                yield self.outcome
                return
            elif not await self._news():
                yield Silence()

    def _piece_at(self, at: Position) -> Piece | None:
        if at.reasoning < self.reasoning.length:
            reasoning = self.reasoning.read(at.reasoning, _PIECE_CHARS)
            after = at._replace(reasoning=at.reasoning + len(reasoning))
            return Piece(after, self.source, reasoning=reasoning)
        note = self.notes[at.notes] if at.notes < len(self.notes) else None
        until = min(self.text.length, note["at"]) if note else self.text.length
        if at.text < until:
            text = self.text.read(at.text, min(until - at.text, _PIECE_CHARS))
            return Piece(Position(at.text + len(text), at.reasoning, at.notes), self.source, text)
        return Piece(at._replace(notes=at.notes + 1), self.source, note=note) if note else None

    async def _news(self) -> bool:
        """Wait for more. False if the keep-alive timer came first."""
        loop = asyncio.get_running_loop()
        if self._timer is None:  # one for all waits: a timer for each would cost more than a token
            self._timer = loop.call_later(KEEP_ALIVE_SECONDS, self._keep_alive)
        waiter: asyncio.Future[bool] = loop.create_future()
        self._waiting.append(waiter)
        return await waiter

    def _keep_alive(self) -> None:
        self._timer = None
        self._wake(news=False)

    def _wake(self, *, news: bool = True) -> None:
        waiting, self._waiting = self._waiting, []
        for waiter in waiting:
            if not waiter.done():
                waiter.set_result(news)
