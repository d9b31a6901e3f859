import subprocess
import sys

import pytest

from tests.support.client import Client

pytestmark = pytest.mark.standalone

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# Mostly ids that exist, so that responses other than 404 are checked too.
CONFIG = """
[dictionaries.ids]
values = ["s", "c", "echo", "ann"]
[parameters]
"path.id" = { dictionary = "ids", probability = 0.7 }
"path.agent_id" = { dictionary = "ids", probability = 0.7 }
"path.name" = { dictionary = "ids", probability = 0.7 }
"""


@pytest.mark.timeout(600)  # It keeps a core busy, and other tests run beside it.
def test_the_schema_is_valid_and_the_api_keeps_to_it(production, vendor):
    pytest.importorskip("schemathesis")
    with production() as hub:
        hub.manage("spectacular", "--urlconf", "hub.api.urls", "--validate", "--fail-on-warn")
        (hub.folder / "schemathesis.toml").write_text(CONFIG)
        client = Client(hub.url, hub.first_key, "ann")
        # Deletes go last, or they would leave the other routes nothing to find.
        for methods in ("--exclude-method", "--include-method"):
            client.ask(agent="echo", session="s", id="c")
            result = subprocess.run(
                [
                    *(sys.executable, "-m", "schemathesis.cli", "run", f"{hub.url}/api/schema"),
                    *("-H", f"Authorization: Bearer {hub.first_key}", "-H", "X-User: ann"),
                    *("--checks", CHECKS, "--seed", "1", "--max-examples", "15", methods, "DELETE"),
                    *("--phases", "examples,coverage,fuzzing", "--generation-database", "none"),
                ],
                cwd=hub.folder,
                capture_output=True,
                text=True,
            )
            assert result.returncode == 0, result.stdout[-8000:] + result.stderr + hub.log[-4000:]
