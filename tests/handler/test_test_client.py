import subprocess
import sys

import pytest

from tests.support.processes import ROOT, clean_environment

pytestmark = pytest.mark.standalone


@pytest.mark.parametrize("database", ["SQLite", "MySQL"])
def test_djangos_test_client_gets_real_answers_with_no_server(database, tmp_path, request):
    environment = {**clean_environment(), "HUB_DATA_DIR": str(tmp_path), "PYTHONPATH": str(ROOT)}
    if database == "MySQL":
        environment["DATABASE_URL"] = request.getfixturevalue("mysql").new_database("team")
    command = [sys.executable, ROOT / "manage.py", "test", "--noinput", "tests.handler.team_tests"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-8000:]
    assert "Ran 0 tests" not in done.stderr
