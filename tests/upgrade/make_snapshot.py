"""Run a release on SQLite and on MySQL, and freeze what it stores for the upgrade tests.

    mkdir release && git archive COMMIT | tar -x -C release
    python -m tests.upgrade.make_snapshot release tests/upgrade/format_N

It needs mysqld, mysqldump and redis-server on the PATH.
"""

import argparse
import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.fake_vendor import FakeVendor
from tests.support.processes import Hub, MySQL, Redis, program
from tests.support.receiver import http_server
from tests.upgrade.migration_digests import migration_digests
from tests.upgrade.scenario import Scenario
from tests.upgrade.snapshot import (
    DATABASES,
    HERE,
    VENDOR_PLACEHOLDER,
    WEBHOOK_PLACEHOLDER,
    vendor_origin,
)

DATABASE_NAME = "hub"
# This is the only write that is not the release's own. The jobs are due whatever a test's clock says.
MAKE_JOBS_DUE = "UPDATE hub_job SET due = '2000-01-01 00:00:00'"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("release", type=Path, help="a checkout of the release")
    parser.add_argument("target", type=Path, help="the folder to make")
    parser.add_argument("--python", default=sys.executable, help="one with the release's libraries")
    arguments = parser.parse_args()
    release, target = arguments.release.resolve(), arguments.target
    if not (release / "manage.py").exists():
        parser.error(f"{release} is not a checkout: it has no manage.py")
    if target.exists():
        parser.error(f"{target} exists, and a snapshot is never made again")

    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        made = work / "snapshot"
        with MySQL(work / "mysql-server") as mysql:
            for database in DATABASES:
                hub = release_hub(release, arguments.python, work / database)
                make_snapshot(hub, made / database, mysql if database == "mysql" else None)
        write_json(made / "migrations.json", migration_digests(release))
        refuse_traces_of_this_machine(made, ["127.0.0.1", temporary, str(release), str(HERE)])
        shutil.copytree(made, target)


def release_hub(release, python, folder):
    env = {
        "PYTHONPATH": f"{release}:{HERE / 'tools'}",
        "HUB_TOOLS": "shop.order_status",
        "HUB_SHUTDOWN_GRACE": "0",
    }
    hub = Hub(folder, env=env)
    hub.command[:2] = [python, str(release / "manage.py")]
    return hub


def make_snapshot(hub, folder, mysql):
    if mysql:
        hub.env["DATABASE_URL"] = mysql.new_database(DATABASE_NAME)
    with closing(FakeVendor()) as vendor, http_server(lambda *_: (200, {}, b"")) as webhook_url:
        hub.env.update(vendor.environment)
        with hub:
            scenario = Scenario(hub, vendor, webhook_url)
            scenario.use_the_hub()
            hub.stop()
        # With a broker and no worker, every job stays pending.
        with Redis(hub.folder / "redis") as redis:
            hub.env["REDIS_URL"] = redis.url
            with hub:
                scenario.leave_jobs_pending()
                reads = scenario.record_reads()
                scenario.leave_a_turn_running()
                hub.kill()
        dump = dump_mysql(mysql) if mysql else dump_sqlite(hub)
        dump = dump.replace(f"{vendor_origin(vendor)}/", f"{VENDOR_PLACEHOLDER}/")
        dump = dump.replace(f"{webhook_url}/", f"{WEBHOOK_PLACEHOLDER}/")

    left_out = shutil.ignore_patterns("hub.sqlite3*", "*.lock")
    shutil.copytree(hub.folder / "hub-data", folder / "data", ignore=left_out)
    (folder / "database.sql").write_bytes(dump.encode())
    write_json(folder / "facts.json", scenario.facts)
    lines = [json.dumps(read, ensure_ascii=False, separators=(",", ":")) + "\n" for read in reads]
    (folder / "reads.jsonl").write_text("".join(lines), "utf-8")


def dump_sqlite(hub):
    hub.sqlite(MAKE_JOBS_DUE)
    with closing(sqlite3.connect(hub.folder / "hub-data/hub.sqlite3")) as connection:
        return "".join(f"{statement}\n" for statement in connection.iterdump())


def dump_mysql(mysql):
    mysql.sql(MAKE_JOBS_DUE, database=DATABASE_NAME)
    # New tables inherit these from the database, and a dump of its tables would lose them.
    [(charset, collation)] = mysql.sql(
        "SELECT @@character_set_database, @@collation_database", database=DATABASE_NAME
    )
    command = [
        program("mysqldump"),
        "--no-defaults",
        "--host=127.0.0.1",
        f"--port={mysql.port}",
        "--user=root",
        "--default-character-set=utf8mb4",
        "--hex-blob",
        "--skip-comments",
        "--skip-add-drop-table",
        "--skip-add-locks",
        "--skip-disable-keys",
        DATABASE_NAME,
    ]
    tables = subprocess.check_output(command).decode().strip()
    return f"ALTER DATABASE CHARACTER SET {charset} COLLATE {collation};\n{tables}\n"


def write_json(path, value):
    path.write_text(json.dumps(value, ensure_ascii=False, indent=2) + "\n", "utf-8")


def refuse_traces_of_this_machine(folder, traces):
    for path in folder.rglob("*"):
        for trace in traces:
            if path.is_file() and trace.encode() in path.read_bytes():
                sys.exit(f"{path.relative_to(folder)} holds {trace}, so no snapshot was written.")


if __name__ == "__main__":
    main()
