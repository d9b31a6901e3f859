"""Any order of writes, deletes and cache faults reads the same as a plain list."""

import itertools
from collections import defaultdict

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.support.client import History
from tests.support.fake_vendor import CLOSE

KEPT = 3
sessions, nodes = st.sampled_from(["a", "a:b"]), st.sampled_from(["", "b:"])
texts = st.sampled_from(["same", "其他 😀"])


def test_against_a_plain_list(client, cache, queued, vendor, make_agent, request):
    request.getfixturevalue("settings").HUB_HISTORY_MAX_ROUNDS = KEPT
    make_agent(history_rounds=KEPT)
    examples = itertools.count()

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.prefix = f"{next(examples)}-"
            self.hub = History(client, f"user{self.prefix}")
            self.rounds = defaultdict(list)  # (session, node): [(id, question, answer)]
            self.snapshot = {}
            cache.flushall()

        def last(self, rounds):
            return [text for _, *texts in rounds[-KEPT:] for text in texts]

        def pick(self, data, places):
            place = data.draw(st.sampled_from(sorted(places)))
            return place, data.draw(st.integers(0, len(self.rounds[place]) - 1))

        def places(self):
            return [place for place, rounds in self.rounds.items() if rounds]

        @rule(session=sessions, node=nodes, text=texts, times=st.integers(1, KEPT))
        def write(self, session, node, text, times):
            for _ in range(times):
                chat = self.hub.write(text, "A", self.prefix + session, node)
                self.rounds[session, node].append((chat, text, "A"))

        @rule(session=sessions, text=texts, fails=st.booleans())
        def turn(self, session, text, fails):
            vendor.will("B", *[CLOSE] * fails)
            answer = self.hub.client.ask(text, session=self.prefix + session)
            assert vendor.last.texts == [*self.last(self.rounds[session, ""]), text]
            if not fails:
                self.rounds[session, ""].append((answer.id, text, "B"))

        @precondition(places)
        @rule(data=st.data())
        def re_answer(self, data):
            place, index = self.pick(data, self.places())
            chat = self.rounds[place][index][0]
            self.hub.client.ask("edit", id=chat)
            assert vendor.last.texts == [*self.last(self.rounds[place][:index]), "edit"]
            self.rounds[place][index] = (chat, "edit", "re: edit")

        @precondition(places)
        @rule(data=st.data())
        def delete(self, data):
            place, index = self.pick(data, self.places())
            self.hub.post("/deleteMessages", ids=[self.rounds[place].pop(index)[0]])

        @rule(session=sessions)
        def delete_session(self, session):
            self.hub.post("/deleteSession", sessionId=self.prefix + session)
            self.rounds[session, ""], self.rounds[session, "b:"] = [], []

        @rule()
        def expire(self):
            cache.flushall()

        @rule()
        def run_refills(self):
            queued.run()

        @rule()
        def remember_redis(self):
            self.snapshot = {key: cache.dump(key) for key in cache.keys("session:*")}

        @rule()
        def redis_missed_all_since(self):
            for key, dump in self.snapshot.items():
                cache.restore(key, 0, dump, replace=True)

        @invariant()
        def reads_match(self):
            for (session, node), rounds in self.rounds.items():
                messages = self.hub.messages(self.prefix + session, node)
                assert [message["content"] for message in messages] == self.last(rounds)

    run_state_machine_as_test(Machine, settings=settings(max_examples=30, stateful_step_count=30))
