"""The commands, as an operator runs them."""

import re
import socket
import subprocess

import pytest

from tests.support.client import Client
from tests.support.processes import Hub, free_port

pytestmark = pytest.mark.standalone


def test_first_start_then_restart(tmp_path):
    (tmp_path / ".env").write_bytes(b'\xef\xbb\xbfDOUBAO_KEY = "sk-hidden" # ours\r\n')
    with Hub(tmp_path) as hub:
        curl = re.search(r"curl .*", hub.log)[0]
        assert '"complete"' in subprocess.check_output(f"{curl} -s", shell=True, text=True)
        assert re.search(r"doubao +ready", hub.log)
        assert re.search(r"chatgpt +not ready: needs CHATGPT_KEY", hub.log)
        assert "sk-hidden" not in hub.log
        hub.sqlite("UPDATE agent_info SET name = 'edited' WHERE agent_id = '1'")
        hub.sqlite("UPDATE agent_info SET status = 1 WHERE agent_id = '2'")
        hub.sqlite("DELETE FROM agent_info WHERE agent_id = '3'")
        hub.stop()

        hub.start()
        agents = Client(hub.url, hub.first_key).post("/ai-model-hub/agent/list", json={}).json()
        assert [agent["id"] for agent in agents] == ["1", "4", "5", "echo"]
        assert agents[0]["name"] == "edited"
        assert hub.log.count("Password:") == 1

        key = hub.manage("create_key", "--tenant", "acme").stdout.removesuffix("\n")
        assert len(Client(hub.url, key).post("/ai-model-hub/agent/list", json={}).json()) == 6
        hub.stop()

    hub.env["HUB_SECRET_KEY"] = "another secret, long enough"
    assert "another secret" in hub.manage("serve", "--port", 0, check=False).stderr


def test_the_fixture_loads_and_the_seeds_own_insert_works(tmp_path):
    hub = Hub(tmp_path)
    hub.manage("migrate")
    for _ in range(2):
        hub.manage("loaddata", "agents", "models")
    hub.sqlite(
        "INSERT INTO agent_info (agent_id, user_id, name, details, configs)"
        """ VALUES ('6', 1, 'six', 'six demo', '{"vendor":"ollama","model":"m"}')""",
    )
    names = ["chatgpt", "doubao", "aliyun", "moonshot", "ollama", "six"]
    expected = [(str(n), 1, name, f"{name} demo", 0) for n, name in enumerate(names, 1)]
    assert hub.sqlite("SELECT agent_id, user_id, name, details, status FROM agent_info") == expected
    hub.manage("makemigrations", "--check", "--dry-run")


@pytest.mark.parametrize(
    ("env", "arguments", "named"),
    [
        ({"HUB_ALLOW_ANONYMOUS": "maybe"}, [], "HUB_ALLOW_ANONYMOUS"),
        ({"HUB_CORS_ORIGINS": "app.example"}, [], "HUB_CORS_ORIGINS"),
        ({"HUB_DATA_DIR": "/dev/null/data"}, [], "HUB_DATA_DIR"),
        ({"HUB_PIPELINE_STEPS": "no.Such"}, [], "HUB_PIPELINE_STEPS"),
        ({"DATABASE_URL": "postgres://u:hunter2@h/d"}, [], "DATABASE_URL"),
        ({"DATABASE_URL": "mysql://u:hunter2/x@h/d"}, [], "DATABASE_URL"),
        ({"ALIYUN_KEY": "hunter2", "ALIYUN_BASE_URL": "example.com"}, [], "ALIYUN_BASE_URL"),
        ({"REDIS_URL": "localhost:hunter2"}, [], "REDIS_URL"),
        ({"REDIS_URL": "rediss://:hunter2@127.0.0.1:1/0?ssl_ca=x"}, [], "'ssl_ca'"),
        ({"DATABASE_URL": "mysql://u:hunter2@127.0.0.1:1/d?sslmode=require"}, [], "'sslmode'"),
        ({"HUB_STORAGE": "no_such.Storage"}, [], "No module named 'no_such'"),
        ({"HUB_STORAGE_OPTIONS": '{"bucket": "hunter2"}'}, [], "'bucket'"),
        ({"HUB_STORAGE_OPTIONS": '{"location": "/dev/null/files"}'}, [], "cannot be written to"),
        ({}, ["--workers", "2"], "REDIS_URL"),
        ({}, ["--no-migrate"], "migrate"),
    ],
)
def test_a_bad_setting_gives_one_line(tmp_path, env, arguments, named):
    result = Hub(tmp_path, env=env).manage("serve", "--port", 0, *arguments, check=False)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert named in result.stderr
    assert "hunter2" not in result.stderr


def test_a_port_in_use_does_not_use_up_the_first_start(tmp_path):
    hub = Hub(tmp_path)
    with socket.create_server(("127.0.0.1", hub.port)):
        assert "in use" in hub.manage("serve", "--port", hub.port, check=False).stderr
    with hub:
        assert "Password:" in hub.log


def test_an_unreachable_database_gives_one_line(tmp_path):
    pytest.importorskip("MySQLdb")
    url = f"mysql://u:hunter2@127.0.0.1:{free_port()}/hub"
    error = (
        Hub(tmp_path, env={"DATABASE_URL": url}).manage("serve", "--port", 0, check=False).stderr
    )
    assert re.fullmatch(r"error: cannot use the database hub at 127.0.0.1:\d+: .*\n", error)
    assert "hunter2" not in error
