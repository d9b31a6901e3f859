"""What a turn asks of MySQL and Redis, two processes, and a long run: `python -m benchmarks.scale`."""

from dataclasses import replace

import psutil
import redis

from benchmarks import stack
from benchmarks.load import Workload, cpu_seconds
from benchmarks.mock_vendor import Script
from benchmarks.turns import PACED, WARM_UP, measure

_SOAK = Workload(users=50, turns=100, script=Script(tokens=20))


def _counters(around: stack.Services, hub: stack.OurHub) -> dict[str, float]:
    mysql = dict(around.mysql.sql("SHOW GLOBAL STATUS"))
    with redis.Redis.from_url(around.redis.url) as client:
        stats = client.info("stats")
    return {
        "SQL statements": int(mysql["Questions"]),
        "MySQL CPU ms": cpu_seconds([around.mysql.popen.pid]) * 1000,
        "Redis round trips": stats["total_reads_processed"],
        "Redis CPU ms": cpu_seconds([around.redis.popen.pid]) * 1000,
        "wake-ups of the event loop": psutil.Process(hub.pids[0]).num_ctx_switches().voluntary,
    }


def work_a_turn(around: stack.Services, hub: stack.OurHub) -> None:
    before = _counters(around, hub)
    result = measure(hub, replace(PACED, users=150, turns=4))
    rows = [
        [name, (count - before[name]) / result.turns]
        for name, count in _counters(around, hub).items()
    ]
    stack.print_table(["paced, 150 users", "a turn"], [*rows, ["hub CPU ms", result.cpu_ms]])


def soak(hub: stack.OurHub) -> None:
    results = [measure(hub, _SOAK) for _ in range(10)]
    rows = [
        [(n + 1) * _SOAK.users * _SOAK.turns, result.failed, result.memory_mb]
        for n, result in enumerate(results)
    ]
    stack.print_table(["turns", "failed", "MB"], rows)


def scale_out() -> None:
    rows = []
    with stack.services(pinned=False) as around:
        for workers in (1, 2):
            with stack.our_hub(around, f"hub{workers}", workers) as hub:
                measure(hub, WARM_UP)
                server = psutil.Process(hub.pids[0])
                pids = [child.pid for child in server.children()] or [server.pid]
                before = [cpu_seconds([pid]) for pid in pids]
                result = measure(hub, replace(PACED, users=300, turns=3))
                busiest = max(
                    cpu_seconds([pid]) - was for pid, was in zip(pids, before, strict=True)
                )
                load = [result.cpu_ms, 100 * busiest / result.seconds, result.first_token(99)]
                rows.append([workers, *load, result.failed])
    costs = ["CPU ms a turn", "busiest process, % of a core", "first token p99 ms"]
    stack.print_table(["processes for 300 paced streams, unpinned", *costs, "failed"], rows)


def main() -> None:
    scale_out()
    with stack.services() as around, stack.our_hub(around) as hub:
        measure(hub, WARM_UP)
        work_a_turn(around, hub)
        soak(hub)


if __name__ == "__main__":
    main()
