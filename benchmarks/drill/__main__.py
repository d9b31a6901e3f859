import argparse
import asyncio
import shutil
import sys
from pathlib import Path

import uvloop

from benchmarks.drill.crowd import Crowd
from benchmarks.drill.deployment import Deployment, deploy
from benchmarks.drill.evidence import Evidence
from benchmarks.drill.faults import Troublemaker, plan_faults
from benchmarks.drill.report import report

_SABOTEURS = ("PassOffAsComplete", "ShipTwice", "NotifyOffTheRecord", "RefundUnasked", "LoseUsage")


async def drill(deployment: Deployment, given: argparse.Namespace) -> Evidence:
    crowd = Crowd(deployment, given.turns, given.seed)
    troublemaker = Troublemaker(crowd)
    faults = plan_faults(given.kills, given.restarts, given.seed)
    await asyncio.gather(crowd.take_turns(), troublemaker.cause(faults))
    responses, tool_runs = deployment.responses.read(), deployment.tool_runs.read()
    return Evidence(crowd.turns, responses, tool_runs, troublemaker.outages, deployment)


def keep_logs(deployment: Deployment, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    logs = [server.log_path for server in deployment.servers.values()]
    for path in [*logs, *deployment.around.folder.glob("*.jsonl")]:
        shutil.copy(path, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description="Turns under faults, then an audit.")
    parser.add_argument("--turns", type=int, default=2000)
    parser.add_argument("--kills", type=int, default=18, help="of servers, Redis and MySQL in all")
    parser.add_argument("--restarts", type=int, default=3, help="each of both servers, by SIGTERM")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--sabotage", action="store_true", help="break guarantees on purpose")
    parser.add_argument("--logs", type=Path, help="a folder for the servers' logs and the journals")
    given = parser.parse_args()
    steps = ",".join(f"benchmarks.drill.saboteur.{name}" for name in _SABOTEURS)
    with deploy(**({"HUB_PIPELINE_STEPS": steps} if given.sabotage else {})) as deployment:
        try:
            failures = report(uvloop.run(drill(deployment, given)))
        finally:
            if given.logs:
                keep_logs(deployment, given.logs)
    if failures:
        sys.exit(f"The drill has failed: {'; '.join(failures)}.")


if __name__ == "__main__":
    main()
