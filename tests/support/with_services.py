"""Run a command with a MySQL and a Redis that live as long as it does."""

import os
import subprocess
import sys
import tempfile

from tests.support.processes import MySQL, Redis

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, MySQL(folder) as mysql, Redis(folder) as redis:
        env = {**os.environ, "DATABASE_URL": mysql.new_database("hub"), "REDIS_URL": redis.url}
        sys.exit(subprocess.call(sys.argv[1:], env=env))
