"""What users were told, against what MySQL holds."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from benchmarks.drill.users import Turn
from benchmarks.mock_vendor import Script

_EVERY_ANSWER = """
    SELECT question, answer, state FROM chat_info
    UNION ALL SELECT question, answer, state FROM chat_his_info
    UNION ALL SELECT question, answer, state FROM chat_run WHERE question IS NOT NULL"""
_ROUNDS = """
    SELECT session_id, question, answer FROM chat_info
    WHERE status = 0 AND (state = 'completed' OR state = 'stopped' AND answer != '') ORDER BY id"""


def violations(
    turns: list[Turn],
    sql: Callable[[str], list[Any]],
    vendor_calls: dict[str, int],
    history_of: Callable[[str], list[str]],
) -> dict[str, int]:
    rows, stored, rounds = sql(_EVERY_ANSWER), defaultdict(list), defaultdict(list)
    for question, answer, state in rows:
        stored[question].append((answer, state))
    for session, *texts in sql(_ROUNDS):
        rounds[session] += texts
    complete = [turn for turn in turns if turn.end["state"] == "completed"]
    return {
        "questions not stored exactly once": sum(
            len(stored[turn.question]) != 1 or len(turn.chats) != 1 for turn in turns
        ),
        "complete answers not stored byte for byte": sum(
            stored[turn.question] != [(turn.script.answer, "completed")] for turn in complete
        ),
        "partial answers marked complete": sum(
            state == "completed" and answer != Script.of(question).answer
            for question, answer, state in rows
        ),
        "endings announced otherwise than stored": sum(
            stored[turn.question] != [(turn.end["answer"], turn.end["state"])] for turn in turns
        ),
        "streams with a gap or a repeat": sum(not _heard_rightly(turn) for turn in turns),
        "turns sent to the vendor twice": sum(
            vendor_calls.get(turn.script.language, 0) > 1 for turn in turns
        ),
        "turns left running": sum(
            sql(f"SELECT COUNT(*) FROM {table} WHERE state = 'running'")[0][0]
            for table in ("chat_info", "chat_run")
        ),
        "sessions whose cache differs from the database": sum(
            history_of(session) != texts[-20:] for session, texts in rounds.items()
        ),
    }


def _heard_rightly(turn: Turn) -> bool:
    if turn.end["state"] == "interrupted":  # the last seconds were heard, and not stored
        return turn.script.answer.startswith(turn.heard) and turn.heard.startswith(
            turn.end["answer"]
        )
    return turn.heard == turn.end["answer"]
