"""Run a command with a MySQL and a Redis that live as long as it does."""

import os
import subprocess
import sys
import tempfile

from tests.support.processes import MySQL, Redis

# Nothing crashes this MySQL, so it need not wait for the disk. Several test processes share it.
_OPTIONS = ["--innodb-flush-log-at-trx-commit=0", "--sync-binlog=0", "--max-connections=500"]

if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        MySQL(folder, *_OPTIONS) as mysql,
        Redis(folder) as redis,
    ):
        env = {**os.environ, "DATABASE_URL": mysql.new_database("hub"), "REDIS_URL": redis.url}
        sys.exit(subprocess.call(sys.argv[1:], env=env))
