"""Print what happened and what the audit found, and say whether the drill is passed."""

import sys
from collections import Counter
from math import inf
from statistics import median

from benchmarks.drill import audit, audit_tools, audit_usage, moments
from benchmarks.drill.evidence import Evidence
from benchmarks.drill.faults import ANY_SERVER, KILL, SIGTERM
from benchmarks.drill.tools import REPEATABLE
from benchmarks.stack import print_table

_EXAMPLES = 3


def report(evidence: Evidence) -> list[str]:
    """Returns why the drill has failed, if it has."""
    turns = evidence.turns
    outages = Counter(f"{each.fault.how} of {each.fault.victim}" for each in evidence.outages)
    print(f"{len(turns)} turns:", dict(Counter(turn.end["state"] for turn in turns)))
    print("Faults:", dict(outages), end="\n\n")
    print_table(["what happened", "count"], list(_events(evidence).items()))
    failures = _report_hits(evidence) + _report_violations(evidence)
    print_table(["beyond the hub's reach", "count"], list(audit.losses(evidence).items()))
    _report_lost_usage(evidence)
    return failures + _report_recovery(evidence)


def _events(evidence: Evidence) -> dict[str, int]:
    turns, calls = evidence.turns, evidence.calls.values()
    re_answered = [turn.earlier for turn in turns if turn.earlier]
    repeatable = [run for run in evidence.tool_runs if run.tool in REPEATABLE]
    waits = Counter(f"waits {wait.manner}" for turn in turns for wait in turn.waits)
    faults = Counter(
        f"vendor's {each.fault}s {'after a tool' if each.step else 'in a first step'}"
        for each in evidence.responses
        if each.fault
    )
    return {
        "turns with tools": sum(bool(turn.script.steps) for turn in turns),
        "turns with `recover`": sum(turn.recover for turn in turns),
        "tool runs": len(evidence.tool_runs),
        "repeatable calls run again": len(audit_tools.repeats(repeatable, lambda run: run.key)),
        "calls whose outcome is unknown": sum(call["state"] == "unknown" for call in calls),
        "calls given a recorded result": sum(bool(call.get("replay_of")) for call in calls),
        "re-answers after a tool ran": sum(
            any(call["state"] in ("completed", "unknown") for call in turn.end["tool_calls"])
            for turn in re_answered
        ),
        "re-answers after a failure": sum(
            turn.end["state"] in ("failed", "interrupted") for turn in re_answered
        ),
        "resets heard": sum(listener.resets for turn in turns for listener in turn.listeners),
        **dict(sorted(waits.items())),
        **dict(sorted(faults.items())),
    }


def _report_hits(evidence: Evidence) -> list[str]:
    """A drill whose kills missed what they were aimed at has proved too little."""
    of_servers = [each for each in evidence.outages if each.victim in evidence.deployment.servers]
    aimed_at = {each.fault.moment for each in of_servers if each.fault.victim == ANY_SERVER}
    rows, failures = [], []
    for how in (KILL, SIGTERM):
        for moment in moments.MOMENTS:
            hits = [
                evidence.count(moment, each.victim, since=each.since, at=each.at)
                for each in of_servers
                if each.fault.how == how
            ]
            rows.append([f"{how} {moment}", f"{sum(map(bool, hits))} of {len(hits)}", sum(hits)])
            if how == KILL and moment in aimed_at and not any(hits):
                failures.append(f"no server was killed {moment}")
    print_table(["a server got", "times", "turns hit"], rows)
    return failures


def _report_violations(evidence: Evidence) -> list[str]:
    found = audit.violations(evidence)
    print_table(["violation", "count"], [[name, len(cases)] for name, cases in found.items()])
    for name, cases in found.items():
        for case in cases[:_EXAMPLES]:
            print(f"{name}: {case}", file=sys.stderr)
    return [name for name, cases in found.items() if cases]


def _report_lost_usage(evidence: Evidence) -> None:
    """This shows how wide the gap really is, whatever the audit allows."""
    reported = sum(each.reported_at < inf for each in evidence.responses)
    gaps = [
        (outage.at - response.reported_at) * 1000
        for response in audit_usage.unbooked(evidence)[audit_usage.DIED]
        if (outage := evidence.outage_after(response))
    ]
    if gaps:
        print(
            f"Of {reported} reported usages, {len(gaps)} died with a process. From their last",
            f"byte to the kill it was {median(gaps):.0f} ms, and {max(gaps):.0f} ms at most.",
        )


def _report_recovery(evidence: Evidence) -> list[str]:
    turns = [turn for turn in evidence.turns if turn.recover and not turn.was_stopped]
    if not turns:
        return []
    missed = [turn for turn in turns if turn.end["state"] != "completed"]
    completed = len(turns) - len(missed)
    print(
        f"Of {len(turns)} turns with `recover` that no user stopped, {completed} completed:",
        f"{completed / len(turns):.1%}. No vendor refuses these turns for good.",
    )
    for turn in missed[:_EXAMPLES]:
        print(f"not recovered: {turn}", file=sys.stderr)
    # Among fewer than 100 turns, a single miss cannot tell 99% from less.
    is_enough = len(missed) <= max(1, len(turns) // 100)
    return [] if is_enough else ["fewer than 99% of the turns with `recover` completed"]
