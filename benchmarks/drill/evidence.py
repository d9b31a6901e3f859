"""All that is known after a drill: from the users, the vendor, the tools and MySQL."""

import json
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from benchmarks.drill.deployment import Deployment
from benchmarks.drill.faults import KILL, MYSQL, Outage
from benchmarks.drill.journal import Response
from benchmarks.drill.moments import Activity
from benchmarks.drill.turn import Turn

COMMIT_SECONDS = 2  # A busy server is given this long to read a last byte and commit.
_RETRY_SECONDS = 2  # While MySQL is away, the hub tries a commit this often.

_EVERY_ANSWER = """
    SELECT question, answer, state FROM chat_info
    UNION ALL SELECT question, answer, state FROM chat_his_info
    UNION ALL SELECT question, answer, state FROM chat_run WHERE question IS NOT NULL"""
_PARTS = """
    SELECT chat_info.chat_id, chat_part.state, data
    FROM chat_part JOIN chat_info ON chat_info.id = chat_part.chat_id"""

Json = dict[str, Any]


@dataclass
class Evidence(Activity):
    outages: list[Outage]
    deployment: Deployment

    def sql(self, statement: str) -> list[Any]:
        return self.deployment.around.mysql.sql(statement, database="hub")

    @cached_property
    def answers(self) -> dict[int, list[tuple[str, str]]]:
        """For each turn, the text and the state in every row that holds its question."""
        rows = defaultdict(list)
        for question, answer, state in self.sql(_EVERY_ANSWER):
            rows[question].append((answer, state))
        answers = {turn.number: rows[turn.script.question] for turn in self.turns}
        # A chat with nothing in it is simply tried again, and only the run is left of that turn.
        states = dict(self.sql("SELECT id, state FROM chat_run"))
        for turn in (turn.earlier for turn in self.turns if turn.earlier):
            if not (answers[turn.number] or turn.end["parts"]) and turn.run in states:
                answers[turn.number] = [("", states[turn.run])]
        return answers

    @cached_property
    def calls(self) -> dict[str, Json]:
        return self._parts("call")

    @cached_property
    def decisions(self) -> dict[str, Json]:
        return self._parts("decision")

    def _parts(self, kind: str) -> dict[str, Json]:
        """By their keys."""
        rows = self.sql(_PARTS)
        parts = [json.loads(data) | {"chat": chat, "state": state} for chat, state, data in rows]
        return {part["key"]: part for part in parts if part["type"] == kind}

    @cached_property
    def responses_of(self) -> dict[int, list[Response]]:
        by_turn = defaultdict(list)
        for response in self.responses:
            by_turn[response.turn].append(response)
        return by_turn

    def last_tries(self, turn: Turn) -> list[Response]:
        """The last try of each step. An answer may hold the text of no other."""
        return list({each.step: each for each in self.responses_of[turn.number]}.values())

    def is_committed(self, response: Response) -> bool:
        """Whether the hub stored it as a whole step: its calls, or the answer that it completed."""
        if response.has_calls:
            return response.id in self._responses_with_stored_calls
        turn = self.turns[response.turn]
        return turn.end["state"] == "completed" and response is self.responses_of[turn.number][-1]

    @cached_property
    def _responses_with_stored_calls(self) -> set[int]:
        return {int(call["id"].split("_")[1]) for call in self.calls.values()}

    def outage_after(self, response: Response) -> Outage | None:
        """The end of the very process that asked for this response."""
        for outage in self.outages:
            if outage.victim == response.server and response.asked_at < outage.restarted_at:
                return outage
        return None

    def was_killed_during(self, response: Response) -> bool:
        """Whether its process was killed before it had committed it, and before it can have."""
        outage = self.outage_after(response)
        if outage is None or outage.fault.how != KILL or self.is_committed(response):
            return False
        later = [each for each in self.responses_of[response.turn] if each.id > response.id]
        if later and later[0].asked_at < outage.at:  # The turn had gone on.
            return False
        return outage.at < self._commit_due(response)

    def _commit_due(self, response: Response) -> float:
        due = response.ended_at + COMMIT_SECONDS
        for outage in self.outages:
            if outage.victim == MYSQL and outage.at < due and response.ended_at < outage.back_at:
                due = outage.back_at + _RETRY_SECONDS + COMMIT_SECONDS
        return due
