"""Run a command with DATABASE_URL set to a MySQL that lives as long as it does."""

import os
import subprocess
import sys
import tempfile

from tests.support.processes import MySQL

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, MySQL(folder) as mysql:
        env = {**os.environ, "DATABASE_URL": mysql.new_database("hub")}
        sys.exit(subprocess.call(sys.argv[1:], env=env))
