"""Whatever a turn does, and whenever a listener reads, it ends up with the stored parts."""

import asyncio
from itertools import groupby

from hypothesis import given
from hypothesis import strategies as st

from chats.models import ChatInfo, Run
from chats.parts import Call
from chats.pipeline.feed import Feed, Piece, Position, Reset, length_of
from chats.store.outcome import Outcome
from vendors.parts import ReasoningPart, TextPart

outputs = st.tuples(
    st.sampled_from([TextPart, ReasoningPart]), st.text("ab\0\r🙂", min_size=1, max_size=3)
)
actions = st.lists(
    outputs | st.sampled_from(["commit", "withdraw", "read", "relay", "checkpoint"]), max_size=30
)


def joined(pieces):
    return [
        kind("".join(text for _, text in group)) for kind, group in groupby(pieces, lambda p: p[0])
    ]


class Listener:
    def __init__(self):
        self.position, self.parts = Position(), {}

    async def read(self, feed):
        while (
            self.position != feed.end_position and self.position.resets <= feed.end_position.resets
        ):
            events = feed.listen(self.position)
            reading = asyncio.ensure_future(anext(events))
            await asyncio.sleep(0)
            if not reading.done():
                reading.cancel()
                return
            if not self.take(reading.result()):
                return

    def take(self, event):
        if isinstance(event, Reset):
            self.parts = {n: part for n, part in self.parts.items() if n < event.part_count}
        elif isinstance(event, Piece):
            kind = TextPart if event.text else ReasoningPart
            before = self.parts.get(event.part_index, kind(""))
            self.parts[event.part_index] = event.part or kind(
                before.text + event.text + event.reasoning
            )
        else:
            return False
        self.position = event.position
        return True


async def play(actions):
    feed, mirror, committed, output, resets = Feed(), Feed(), [], [], []
    here, elsewhere, relayed = Listener(), Listener(), Position()

    def stored(state):
        run = Run(state=state, part_count=len(committed), resets=resets[:])
        return Outcome(ChatInfo(), run, "Q", [*committed, *joined(output)], 1)

    for action in actions:
        if action == "commit":
            committed += [*joined(output), Call("id", "f", "{}", key=str(len(committed)), step=1)]
            output.clear()
            feed.commit(committed)
        elif action == "withdraw":
            output.clear()
            resets.append(length_of(committed))
            feed.reset(resets)
        elif action == "read":
            await here.read(feed)
            await elsewhere.read(mirror)
        elif action == "checkpoint":
            mirror.catch_up(stored("running"))
        elif action == "relay":
            exporter = Listener()
            exporter.position, take = relayed, exporter.take
            exporter.take = lambda e, take=take: (
                isinstance(e, Piece) and mirror.merge(e),
                take(e),
            )[1]
            await exporter.read(feed)
            relayed = exporter.position
        else:
            output.append(action)
            kind, text = action
            feed.add_output(*((text, "") if kind is TextPart else ("", text)))
    outcome, replay, late = stored("completed"), Feed(), Listener()
    for each, listener in [(feed, here), (mirror, elsewhere), (replay, late)]:
        each.end(outcome)
        await listener.read(each)
        assert listener.parts == dict(enumerate(outcome.parts))


@given(actions)
def test_every_listener_ends_with_the_stored_parts(actions):
    asyncio.run(play(actions))
