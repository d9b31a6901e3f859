"""What the tools say that they did, against what the hub recorded and what was approved."""

import json
from collections.abc import Callable, Hashable

from benchmarks.drill.evidence import Evidence
from benchmarks.drill.journal import ToolRun
from benchmarks.drill.tools import APPROVERS, REPEATABLE
from benchmarks.drill.turn import Verdict


def violations(evidence: Evidence) -> dict[str, list[object]]:
    runs = evidence.tool_runs
    effects = [run for run in runs if run.tool not in REPEATABLE]
    verdicts = [verdict for turn in evidence.turns for verdict in turn.verdicts]
    ran = {run.key for run in runs}
    return {
        "side effects made twice, by key": repeats(effects, lambda run: run.key),
        # An order belongs to one chat.
        "side effects made twice, by chat, tool and arguments": repeats(
            effects, lambda run: (run.order, run.tool, run.item)
        ),
        "side effects with no record": [run for run in runs if not _is_on_record(evidence, run)],
        "calls recorded as completed that never ran": [
            call
            for key, call in evidence.calls.items()
            if call["state"] == "completed" and key not in ran and not call.get("replay_of")
        ],
        "tools run without approval": [
            run
            for run in runs
            if run.tool in APPROVERS and not _was_approved(evidence, run, verdicts)
        ],
        "decisions answered otherwise than stored": [
            verdict for verdict in verdicts if verdict.status != _due_status(evidence, verdict)
        ],
    }


def repeats(runs: list[ToolRun], identity: Callable[[ToolRun], Hashable]) -> list[object]:
    first: dict[Hashable, ToolRun] = {}
    return [run for run in runs if first.setdefault(identity(run), run) is not run]


def _is_on_record(evidence: Evidence, run: ToolRun) -> bool:
    """In its own chat, as a call that ran or may have."""
    call = evidence.calls.get(run.key)
    if call is None or call["state"] not in ("completed", "unknown") or call.get("replay_of"):
        return False
    recorded = call["chat"], call["name"], json.loads(call["arguments"])
    chat = evidence.turns[run.order].chat
    return recorded == (chat, run.tool, {"order": run.order, "item": run.item})


def _was_approved(evidence: Evidence, run: ToolRun, verdicts: list[Verdict]) -> bool:
    """The hub's own record is not enough: someone entitled must have sent it, and beforehand."""
    is_stored = evidence.decisions.get(run.key, {}).get("approved", False)
    return is_stored and any(
        each.approve and each.is_entitled and each.status == 200 and each.sent_at < run.began_at
        for each in verdicts
        if each.key == run.key
    )


def _due_status(evidence: Evidence, verdict: Verdict) -> int:
    if not verdict.is_entitled:
        return 403
    stored = evidence.decisions.get(verdict.key)
    if stored is None:  # Only a stop ends a wait with no decision.
        return 409 if evidence.calls.get(verdict.key, {}).get("state") == "cancelled" else 200
    return 200 if stored["approved"] == verdict.approve else 409
