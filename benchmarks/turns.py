"""What a turn costs, beside the peers in the same run: `make benchmark`."""

import argparse
from dataclasses import replace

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


def compare(system: System) -> list[object]:
    measure(system, WARM_UP)
    burst, paced, alone = (measure(system, work) for work in (BURST, PACED, ALONE))
    first_token = f"{paced.first_token(50):.0f} / {paced.first_token(99):.0f}"
    failed = burst.failed + paced.failed + alone.failed
    return [
        system.name,
        burst.cpu_ms,
        paced.cpu_ms,
        first_token,
        alone.first_token(50),
        round(paced.memory_mb),
        failed,
    ]


def crowd(name: str, system: System, work: Workload) -> list[object]:
    result = measure(system, work)
    return [name, result.most_open, result.failed, result.first_token(99), round(result.memory_mb)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    chosen = parser.parse_args().peers
    with stack.services() as around:
        with stack.our_hub(around) as hub:
            systems = [compare(hub)]
            systems += [
                compare(protocol(**vars(hub) | {"name": name}))
                for name, protocol in PROTOCOLS.items()
            ]
            crowds = [crowd(f"paced, {n} users", hub, replace(PACED, users=n)) for n in (150, 300)]
            crowds.append(crowd("1,000 slow streams", hub, OPEN_STREAMS))
            connections = around.mysql.sql("SHOW STATUS LIKE 'Max_used_connections'")[0][1]
        with stack.our_hub(around, database=None) as hub:
            systems.append(compare(replace(hub, name="AI Model Hub, SQLite")))
            crowds.append(crowd("SQLite, burst, 100 users", hub, replace(BURST, users=100)))
        for name in chosen:
            with PEERS[name](around) as peer:
                systems.append(compare(peer))
    cost = ["burst, CPU ms a turn", "paced, CPU ms a turn", "paced, first token p50 / p99 ms"]
    stack.print_table(["system", *cost, "alone, first token ms", "MB", "failed"], systems)
    stack.print_table(["load", "most open at once", "failed", "first token p99 ms", "MB"], crowds)
    print(f"Most MySQL connections at once: {connections}, with the one that asked.")


if __name__ == "__main__":
    main()
