"""What a turn costs, beside the peers in the same run: `make benchmark`."""

import argparse
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace
from statistics import median

import uvloop

from benchmarks import load, peers, stack
from benchmarks.load import Result, System, Workload
from benchmarks.mock_vendor import Script
from benchmarks.protocols import PROTOCOLS

WARM_UP = Workload(users=10, turns=3)
BURST = Workload(users=20, turns=12)
PACED = Workload(users=50, turns=2, script=Script(pause=0.02), ramp=4)
ALONE = Workload(users=1, turns=40)
OPEN_STREAMS = Workload(users=1000, turns=1, script=Script(pause=0.1), ramp=10)
PEERS = {"agno": peers.agno, "ogx": peers.ogx, "litellm": peers.litellm}


def measure(system: System, work: Workload) -> Result:
    return uvloop.run(load.run(system, work))


def compare(systems: list[System], rounds: int) -> list[list[object]]:
    """The systems take turns, so that a change in the machine's speed meets them all."""
    results = defaultdict(list)
    for system in systems * rounds:
        for work in (WARM_UP, BURST, PACED, ALONE):
            results[system.name, work].append(measure(system, work))
    return [_row(s.name, *(results[s.name, w] for w in (BURST, PACED, ALONE))) for s in systems]


def _row(name: str, burst: list[Result], paced: list[Result], alone: list[Result]) -> list[object]:
    def spread(values: list[float]) -> str:
        return f"{median(values):.1f} ({min(values):.1f}-{max(values):.1f})"

    return [
        name,
        spread([result.cpu_ms for result in burst]),
        spread([result.cpu_ms for result in paced]),
        " / ".join(f"{median(r.first_token(p) for r in paced):.0f}" for p in (50, 99)),
        spread([result.first_token(50) for result in alone]),
        round(paced[-1].memory_mb),
        sum(result.failed for result in (*burst, *paced, *alone)),
    ]


def crowd(name: str, system: System, work: Workload) -> list[object]:
    result = measure(system, work)
    return [name, result.most_open, result.failed, result.first_token(99), round(result.memory_mb)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--rounds", type=int, default=3)
    chosen = parser.parse_args()
    with stack.services() as around, ExitStack() as running:
        hub = running.enter_context(stack.our_hub(around))
        embedded = running.enter_context(stack.our_hub(around, database=None))
        ours = [hub, *(kind(**vars(hub) | {"name": name}) for name, kind in PROTOCOLS.items())]
        with ExitStack() as others:
            systems = [
                *ours,
                replace(embedded, name="AI Model Hub, SQLite"),
                *(others.enter_context(PEERS[name](around)) for name in chosen.peers),
                peers.NoServer(around),
            ]
            costs = compare(systems, chosen.rounds)
        around.mysql.sql("FLUSH STATUS")  # of the peers' connections
        crowds = [crowd(f"300 paced, {s.name}", s, replace(PACED, users=300)) for s in ours]
        crowds += [crowd(f"1,000 slow, {system.name}", system, OPEN_STREAMS) for system in ours]
        connections = around.mysql.sql("SHOW STATUS LIKE 'Max_used_connections'")[0][1]
        crowds.append(crowd("SQLite, burst, 100 users", embedded, replace(BURST, users=100)))
    cost = ["burst, CPU ms a turn", "paced, CPU ms a turn", "paced, first token p50 / p99 ms"]
    stack.print_table(["system", *cost, "alone, first token ms", "MB", "failed"], costs)
    stack.print_table(["load", "most open at once", "failed", "first token p99 ms", "MB"], crowds)
    print(f"Most MySQL connections at once: {connections}, with the one that asked.")


if __name__ == "__main__":
    main()
