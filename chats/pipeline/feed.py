"""A turn's parts as they grow, for any number of listeners.

A listener is only a position in them. One that falls behind costs no memory, holds back nobody, and
gets larger pieces when it reads again. A stored answer is replayed through a feed too.
"""

import asyncio
import io
import sys
from bisect import bisect_right
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from chats.parts import AnswerPart, Call, Decision, Result
from chats.store.outcome import Outcome
from vendors.parts import ReasoningPart, TextPart

KEEP_ALIVE_SECONDS = 15
_PIECE_CHARS = 65_536
_PLACEHOLDER = "\0"

ToolPart = Call | Decision | Result


class Position(NamedTuple):
    """How much a listener has had."""

    offset: int = 0  # Each character of text or reasoning counts one, and so does any other part.
    resets: int = 0
    sources: int = 0  # This is 1 once it has had them.

    def earliest(self, other: "Position") -> "Position":
        return Position(*map(min, self, other))

    def includes(self, other: "Position") -> bool:
        return self.earliest(other) == other


END = Position(sys.maxsize, sys.maxsize, 1)


class Origin(NamedTuple):
    vendor: str = ""
    model: str = ""
    response_id: str = ""


class Piece(NamedTuple):
    """Exactly one of text, reasoning, a tool's part and the sources, with the position after it."""

    position: Position
    origin: Origin
    part_index: int = 0  # This is its part's place in the answer, the same in every replay.
    text_before: int = 0  # This many characters of the answer's text come before its part.
    text: str = ""
    reasoning: str = ""
    part: ToolPart | None = None
    sources: list[dict[str, Any]] | None = None


class Reset(NamedTuple):
    """A broken step's output is withdrawn. The listener keeps only this much of what it has."""

    position: Position
    text_length: int
    reasoning_length: int
    part_count: int


class Silence:
    """Nothing has come for a while. Proxies close a connection on which nothing is sent."""


Event = Piece | Reset | Silence | Outcome


class _Span(NamedTuple):
    """Where one part begins in the buffer."""

    start: int
    part_index: int
    kind: type
    part: ToolPart | None
    text_before: int
    reasoning_before: int


def length_of(parts: Sequence[AnswerPart]) -> int:
    """Return the offset after these parts."""
    return sum(len(_content_of(part)) for part in parts)


def _content_of(part: AnswerPart) -> str:
    if isinstance(part, TextPart | ReasoningPart):
        return part.text
    return _PLACEHOLDER if isinstance(part, ToolPart) else ""


class Feed:
    """Used on the event loop only, once it is made."""

    def __init__(self, committed: Sequence[AnswerPart] = (), resets: Sequence[int] = ()) -> None:
        self.origin = Origin()
        self.sources: list[dict[str, Any]] | None = None
        self.outcome: Outcome | None = None
        # While this is set, it is awaited before a listener gets output that is not committed. It
        # returns false if the turn is no longer this process's, so that the feed is about to end.
        self.before_output: Callable[[], Awaitable[bool]] | None = None
        self._buffer, self._length = io.StringIO(newline=""), 0
        self._spans: list[_Span] = []
        self._resets = list(resets)
        self._committed_parts = self._committed_length = 0
        self._waiting: list[asyncio.Future[bool]] = []
        self._timer: asyncio.TimerHandle | None = None
        self.commit(committed)

    @property
    def end_position(self) -> Position:
        return Position(self._length, len(self._resets), int(bool(self.sources)))

    @property
    def has_open_output(self) -> bool:
        return self._length > self._committed_length

    def add_output(self, text: str, reasoning: str) -> None:
        if reasoning:
            self._add_output(ReasoningPart, reasoning)
        if text:
            self._add_output(TextPart, text)
        self._wake()

    def set_sources(self, sources: list[dict[str, Any]] | None) -> None:
        self.sources = self.sources or sources
        self._wake()

    def commit(self, parts: Sequence[AnswerPart]) -> None:
        """These are all of the answer's committed parts. What is new in them is added."""
        if len(parts) > self._committed_parts:
            self._committed_length = self._add_parts(parts)
            self._committed_parts = len(parts)

    def reset(self, resets: Sequence[int]) -> None:
        """These are all of the run's resets. Each new one withdraws what follows its offset."""
        for offset in resets[len(self._resets) :]:
            self._resets.append(offset)
            self._truncate(offset)
        self._wake()

    def merge(self, piece: Piece) -> bool:
        """Add what is new in a piece from another process. False if something before it is missing."""
        if piece.sources:
            self.set_sources(piece.sources)
        if piece.sources or piece.position.resets < len(self._resets):
            return True
        content = piece.text or piece.reasoning or _PLACEHOLDER
        start = piece.position.offset - len(content)
        if piece.position.resets > len(self._resets) or start > self._length:
            return False
        self.origin = piece.origin
        kind = type(piece.part) if piece.part else TextPart if piece.text else ReasoningPart
        self._write(piece.part_index, kind, content[self._length - start :], piece.part)
        self._wake()
        return True

    def catch_up(self, stored: Outcome) -> None:
        """Add what is new in the database's copy."""
        run = stored.run
        if not self.origin.response_id:
            self.origin = Origin(run.vendor, run.model)
        self.reset(run.resets or ())
        self.set_sources(run.sources)
        self.commit(stored.parts[: run.part_count])
        self._add_parts(stored.parts)

    def end(self, outcome: Outcome) -> None:
        """An outcome that is still running means that the turn goes on in another feed."""
        if self.before_output:  # Nobody has had the open output, which another process may replace.
            self._truncate(self._committed_length)
        self.catch_up(outcome)
        self.outcome, self.before_output = outcome, None
        if self._timer:
            self._timer.cancel()
            self._timer = None
        self._wake()

    async def listen(self, position: Position = Position()) -> AsyncGenerator[Event, None]:
        """Yield the pieces after `position`, and then the outcome."""
        while True:
            if position.resets < len(self._resets):
                kept = self._resets[position.resets]
                is_ahead = position.offset > kept
                position = Position(
                    min(position.offset, kept), position.resets + 1, position.sources
                )
                if is_ahead:
                    yield self._reset_to(position)
                continue
            piece = self._piece_at(position)
            if piece and self.before_output and piece.position.offset > self._committed_length:
                if await self.before_output() or self.outcome:
                    continue
                piece = None
            if piece:
                position = piece.position
                yield piece
            elif self.outcome:
                yield self.outcome
                return
            elif not await self._news():
                yield Silence()

    def _add_output(self, kind: type, content: str) -> None:
        index = self._committed_parts
        if self.has_open_output:
            last = self._spans[-1]
            index = last.part_index if last.kind is kind else last.part_index + 1
        self._write(index, kind, content)

    def _add_parts(self, parts: Sequence[AnswerPart]) -> int:
        """Return the offset after them."""
        start = self._committed_length
        for index in range(self._committed_parts, len(parts)):
            part, content = parts[index], _content_of(parts[index])
            tool_part = part if isinstance(part, ToolPart) else None
            self._write(index, type(part), content[self._length - start :], tool_part)
            start += len(content)
        self._wake()
        return start

    def _write(self, index: int, kind: type, content: str, part: ToolPart | None = None) -> None:
        if not content:
            return
        if not self._spans or self._spans[-1].part_index != index:
            self._spans.append(
                _Span(self._length, index, kind, part, *self._lengths_at(self._length))
            )
        self._buffer.seek(self._length)
        self._length += self._buffer.write(content)

    def _truncate(self, offset: int) -> None:
        self._length = min(self._length, offset)
        self._buffer.truncate(self._length)
        while self._spans and self._spans[-1].start >= self._length:
            self._spans.pop()

    def _span_number_at(self, offset: int) -> int:
        return bisect_right(self._spans, offset, key=attrgetter("start")) - 1

    def _lengths_at(self, offset: int) -> tuple[int, int]:
        """Return how much text and how much reasoning come before this offset."""
        if not offset:
            return 0, 0
        span = self._spans[self._span_number_at(offset - 1)]
        text, reasoning = span.text_before, span.reasoning_before
        if span.kind is TextPart:
            text += offset - span.start
        elif span.kind is ReasoningPart:
            reasoning += offset - span.start
        return text, reasoning

    def _reset_to(self, at: Position) -> Reset:
        offset = min(at.offset, self._length)
        count = self._spans[self._span_number_at(offset - 1)].part_index + 1 if offset else 0
        return Reset(at, *self._lengths_at(offset), count)

    def _piece_at(self, at: Position) -> Piece | None:
        if self.sources and not at.sources:
            return Piece(at._replace(sources=1), self.origin, sources=self.sources)
        if at.offset >= self._length or at.resets > len(self._resets):
            return None
        number = self._span_number_at(at.offset)
        span = self._spans[number]
        end = self._spans[number + 1].start if number + 1 < len(self._spans) else self._length
        end = min(end, at.offset + _PIECE_CHARS)
        head = Position(end, at.resets, at.sources), self.origin, span.part_index, span.text_before
        if span.part:
            return Piece(*head, part=span.part)
        self._buffer.seek(at.offset)
        content = self._buffer.read(end - at.offset)
        return (
            Piece(*head, text=content) if span.kind is TextPart else Piece(*head, reasoning=content)
        )

    async def _news(self) -> bool:
        """Wait for more. False if the keep-alive timer came first."""
        loop = asyncio.get_running_loop()
        # One timer serves all waits, because one for each would cost more than a token.
        if self._timer is None:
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
