"""What users were told, against what MySQL holds and what the vendor said."""

from collections import defaultdict
from itertools import pairwise

import httpx

from benchmarks.drill import audit_tools, audit_usage
from benchmarks.drill.evidence import Evidence
from benchmarks.drill.faults import SIGTERM
from benchmarks.drill.journal import Response
from benchmarks.drill.script import ERROR, REFUSAL
from benchmarks.drill.turn import Listener, Turn

_ROUNDS = """
    SELECT session_id, question, answer FROM chat_info
    WHERE status = 0 AND (state = 'completed' OR state = 'stopped' AND answer != '') ORDER BY id"""
_UNENDED = """
    SELECT chat_id FROM chat_info WHERE state IN ('running', 'waiting')
    UNION ALL SELECT id FROM chat_run WHERE state IN ('running', 'waiting')
    UNION ALL SELECT run_id FROM chat_part WHERE state IN ('running', 'waiting', 'queued')"""


def violations(evidence: Evidence) -> dict[str, list[object]]:
    """Each list must be empty."""
    turns, stored = evidence.turns, evidence.answers
    listeners = [(turn, listener) for turn in turns for listener in turn.listeners]
    return {
        "questions not stored exactly once": [
            turn for turn in turns if len(stored[turn.number]) != 1 or len(turn.chats) != 1
        ],
        "complete answers not stored byte for byte": [
            turn
            for turn in turns
            if turn.end["state"] == "completed"
            and stored[turn.number] != [(_whole_answer(evidence, turn), "completed")]
        ],
        "partial answers marked complete": [
            turn
            for turn in turns
            for answer, state in stored[turn.number]
            if state == "completed" and answer != _whole_answer(evidence, turn)
        ],
        "endings announced otherwise than stored": [
            turn
            for turn, listener in listeners
            if stored[turn.number] != [(listener.end["answer"], listener.end["state"])]
        ],
        "streams with a gap or a repeat": [
            turn for turn, listener in listeners if not _is_in_order(evidence, turn, listener)
        ],
        "listeners whose text differs from the stored answer": [
            turn
            for turn, listener in listeners
            if [listener.heard] != [answer for answer, _ in stored[turn.number]]
            and not _lost_its_end(evidence, turn, listener)
        ],
        "steps sent to the vendor twice without cause": [
            again
            for turn in turns
            for first, again in pairwise(evidence.responses_of[turn.number])
            if again.step <= first.step and not _may_be_asked_again(evidence, first, again)
        ],
        "turns left running": evidence.sql(_UNENDED),
        "sessions whose cache differs from the database": _stale_sessions(evidence),
        **audit_tools.violations(evidence),
        audit_usage.MISSING: [*audit_usage.unbooked(evidence)[audit_usage.MISSING]],
        "usages booked twice, or never reported": [*audit_usage.overbooked(evidence)],
    }


def losses(evidence: Evidence) -> dict[str, int]:
    """What no hub could have kept. These are counted, and are no violations."""
    unbooked = audit_usage.unbooked(evidence)
    return {
        audit_usage.DIED: len(unbooked[audit_usage.DIED]),
        audit_usage.HUNG_UP: len(unbooked[audit_usage.HUNG_UP]),
        "listeners without `recover` who heard text that died with its process": sum(
            _lost_its_end(evidence, turn, listener)
            for turn in evidence.turns
            for listener in turn.listeners
        ),
    }


def _whole_answer(evidence: Evidence, turn: Turn) -> str | None:
    """None if the vendor never finished one."""
    steps = evidence.last_tries(turn)
    if not steps or steps[-1].has_calls or any(step.fault for step in steps):
        return None
    return "".join(step.text for step in steps)


def _is_in_order(evidence: Evidence, turn: Turn, listener: Listener) -> bool:
    said = "".join(step.text for step in evidence.last_tries(turn))
    parts = listener.end["parts"]
    return (
        said.startswith(listener.heard)
        and listener.calls == [part["key"] for part in parts if part["type"] == "tool_call"]
        and listener.results == [part["key"] for part in parts if part["type"] == "tool_result"]
        and (turn.recover or not listener.resets)
    )


def _lost_its_end(evidence: Evidence, turn: Turn, listener: Listener) -> bool:
    """A kill takes the text since the last checkpoint, and only `reset` could take that back."""
    answer, steps = listener.end["answer"], evidence.last_tries(turn)
    if turn.recover or listener.end["state"] not in ("interrupted", "stopped") or not steps:
        return False
    return (
        listener.heard != answer
        and listener.heard.startswith(answer)
        and answer.startswith("".join(step.text for step in steps[:-1]))
        and evidence.was_killed_during(steps[-1])
    )


def _may_be_asked_again(evidence: Evidence, first: Response, again: Response) -> bool:
    if again.step != first.step or evidence.is_committed(first):
        return False
    if first.fault in (ERROR, REFUSAL) or (first.fault and evidence.turns[first.turn].recover):
        return True
    outage = evidence.outage_after(first)
    if outage and outage.fault.how == SIGTERM:
        return outage.at < again.asked_at
    return evidence.was_killed_during(first)


def _stale_sessions(evidence: Evidence) -> list[object]:
    deployment, rounds = evidence.deployment, defaultdict(list)
    users = {turn.session: turn.user for turn in evidence.turns}
    for session, *texts in evidence.sql(_ROUNDS):
        rounds[session] += texts
    key = {"Authorization": f"Bearer {deployment.key}"}
    with httpx.Client(base_url=deployment.urls[-1], headers=key, timeout=60) as http:

        def history_of(session: str) -> list[str]:
            user = {"X-User": users[session]}
            found = http.get("/historyMessages", params={"sessionId": session}, headers=user)
            return [message["content"] for message in found.json()["data"]["messages"]]

        return [session for session, texts in rounds.items() if history_of(session) != texts[-20:]]
