"""Between the pipeline's two halves: ask the model, and tell listeners what comes."""

from agents import notes
from agents.calling import Asking
from chats.feed import Feed, Source
from chats.turn import Turn
from vendors.types import Chunk


class Answering:
    def __init__(self, turn: Turn, feed: Feed) -> None:
        self.turn, self.feed = turn, feed

    async def run(self) -> None:
        turn = self.turn
        for carried in turn.carried_notes:
            self._note(carried)
        await Asking(turn.prompt, turn.options, turn.reply, self._publish).ask(turn.targets)
        step = 1 + max((note.get("step", 0) for note in turn.reply.notes), default=0)
        for call in turn.reply.attempts[-1].tool_calls:
            self._note(notes.call_note(call, step=step, by_caller=True))

    def _publish(self, chunk: Chunk) -> None:
        attempt = self.turn.reply.attempts[-1]
        self.feed.source = Source(attempt.vendor, attempt.call.model.name, attempt.response_id)
        self.feed.add(chunk.text, chunk.reasoning)

    def _note(self, note: notes.Note) -> None:
        note = {**note, "at": self.feed.text.length}
        self.turn.reply.notes.append(note)
        self.feed.add_note(note)
