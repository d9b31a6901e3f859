"""What the vendor says that it reported, against the hub's ledger."""

from collections import Counter
from math import inf

from benchmarks.drill.evidence import COMMIT_SECONDS, Evidence
from benchmarks.drill.faults import SIGTERM
from benchmarks.drill.journal import INPUT_TOKENS, Response

MISSING = "reported usages missing from the ledger"
DIED = "usages estimated, as the process was killed between the vendor's last byte and the commit"
HUNG_UP = "usages estimated, as a stop or a hand-over hung up before the last bytes were read"


def unbooked(evidence: Evidence) -> dict[str, list[Response]]:
    """Each reported usage that the ledger lacks, under the reason. Only MISSING is the hub's fault."""
    found: dict[str, list[Response]] = {MISSING: [], DIED: [], HUNG_UP: []}
    booked = _booked(evidence)
    for amounts, response in _reported(evidence).items():
        if amounts in booked:
            continue
        if not (evidence.turns[response.turn].end["usage"] or {}).get("estimated"):
            found[MISSING].append(response)
        elif evidence.was_killed_during(response):
            found[DIED].append(response)
        else:
            found[HUNG_UP if _was_hung_up_on(evidence, response) else MISSING].append(response)
    return found


def overbooked(evidence: Evidence) -> list[tuple[int, int]]:
    return list((_booked(evidence) - Counter(_reported(evidence).keys())).elements())


def _reported(evidence: Evidence) -> dict[tuple[int, int], Response]:
    """By its input and output tokens, which no two responses share."""
    reported = [each for each in evidence.responses if each.reported_at < inf]
    return {(INPUT_TOKENS + each.id, each.output_tokens): each for each in reported}


def _booked(evidence: Evidence) -> Counter[tuple[int, int]]:
    entries = "SELECT input_tokens, output_tokens FROM hub_usage WHERE NOT estimated"
    return Counter(evidence.sql(entries))


def _was_hung_up_on(evidence: Evidence, response: Response) -> bool:
    """The usage comes in one write with the finish reason, so a hub that has the one has both."""
    turn = evidence.turns[response.turn]
    if evidence.is_committed(response):
        return False
    read_by = response.reported_at + COMMIT_SECONDS
    if turn.end["state"] == "stopped" and response is evidence.responses_of[turn.number][-1]:
        return turn.stopped_at < read_by and not turn.end["finish_reason"]
    outage = evidence.outage_after(response)
    return outage is not None and outage.fault.how == SIGTERM and outage.at < read_by
