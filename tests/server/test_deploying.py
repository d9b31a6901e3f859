import json
import os
import re
import subprocess
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.client import AdminClient, Client, read_until
from tests.support.processes import (
    ROOT,
    Hub,
    Process,
    clean_environment,
    free_port,
    program,
    wait_for,
)

pytestmark = pytest.mark.standalone

SECRETS = {
    "MYSQL_PASSWORD": "mysqlpass1",
    "REDIS_PASSWORD": "redispass1",
    "HUB_SECRET_KEY": "k" * 50,
}


def compose_config(env):
    command = [program("docker-compose"), "--env-file", os.devnull, "--profile", "ollama", "config"]
    return subprocess.run(
        [*command, "--no-env-resolution", "--format", "json"],
        cwd=ROOT,
        env=clean_environment() | env,
        capture_output=True,
        text=True,
    )


def test_compose_has_no_default_password_and_publishes_one_port():
    for name in SECRETS:
        assert name in compose_config({**SECRETS, name: ""}).stderr
    services = json.loads(compose_config(SECRETS).stdout)["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["web"]
    assert [name for name, service in services.items() if "healthcheck" not in service] == [
        "migrate"
    ]


def test_one_service_builds_the_image_and_the_others_wait_for_it():
    services = json.loads(compose_config(SECRETS).stdout)["services"]
    assert [name for name, service in services.items() if "build" in service] == ["migrate"]
    for name in ("web", "worker", "beat"):
        assert services[name]["image"] == services["migrate"]["image"]
        assert services[name]["pull_policy"] == "never"
        assert "migrate" in services[name]["depends_on"]


def test_composes_own_commands_and_environment_as_local_processes(mysql, tmp_path):
    web, redis = free_port(), free_port()
    text = compose_config(SECRETS).stdout
    for there, here in [
        *(
            ("@mysql:", "@127.0.0.1:"),
            ("@redis:", "@127.0.0.1:"),
            ("0.0.0.0", "127.0.0.1"),
            ("$$", "$"),
        ),
        *(
            (r"\b3306\b", mysql.port),
            (r"\b6379\b", redis),
            (r"\b8080\b", web),
            ('"/data"', f'"{tmp_path}"'),
        ),
        ('"redis-server"', '"redis-server", "--bind", "127.0.0.1"'),
    ]:
        text = re.sub(there if "\\b" in there else re.escape(there), str(here), text)
    services = json.loads(text)["services"]
    mysql.new_database("hub")
    mysql.sql(
        f"CREATE USER hub IDENTIFIED BY '{services['mysql']['environment']['MYSQL_PASSWORD']}'"
    )
    mysql.sql("GRANT ALL ON hub.* TO hub")

    def environment(name):
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        return clean_environment() | services[name]["environment"] | {"PATH": path}

    def is_healthy(name):
        kind, *test = services[name]["healthcheck"]["test"]
        check = subprocess.run(
            test,
            shell=kind == "CMD-SHELL",
            env=environment(name),
            cwd=tmp_path,
            capture_output=True,
        )
        return check.returncode == 0

    assert (is_healthy("mysql"), is_healthy("web"), is_healthy("beat")) == (True, False, False)
    subprocess.run(
        services["migrate"]["command"], env=environment("migrate"), cwd=tmp_path, check=True
    )
    with ExitStack() as running:
        started = {
            name: running.enter_context(
                Process(services[name]["command"], tmp_path, env=environment(name))
            )
            for name in ("redis", "web", "worker", "beat")
        }
        for name in started:
            wait_for(lambda name=name: is_healthy(name), 90, name)
        client = Client(
            f"http://127.0.0.1:{web}", re.search(r"API key: +(\S+)", started["web"].log)[1]
        )
        client.ask(agent="echo", session="s")
        assert "1 earlier round" in client.ask(agent="echo", session="s").text
        base = f"/api/v1/knowledge-bases/{client.post('/api/v1/knowledge-bases', json={'name': 'N'}).json()['id']}"
        client.upload("a.txt", "foxes", f"{base}/documents")
        wait_for(lambda: client.post(f"{base}/search", json={"query": "fox"}).json()["results"], 60)


def test_behind_nginx_with_the_documented_configuration(vendor, tmp_path):
    nginx, port = program("nginx"), free_port()
    certificate = (
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out certificate.pem"
    )
    subprocess.run(
        [program("openssl"), *certificate.split()], cwd=tmp_path, check=True, capture_output=True
    )
    with Hub(tmp_path, env={"HUB_BEHIND_TLS": "true", **vendor.environment}) as hub:
        hub.manage("check", "--deploy", "--fail-level", "WARNING")
        block = (ROOT / "docs/nginx.conf").read_text().replace("/etc/ssl/hub", str(tmp_path))
        block = block.replace("443", f"127.0.0.1:{port}", 1).replace(
            "http://127.0.0.1:8080", hub.url
        )
        folders = "".join(
            f"{kind}_temp_path {kind};"
            for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (tmp_path / "nginx.conf").write_text(
            f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {folders}\n{block} }}"
        )
        with Process(
            [nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"], tmp_path, port=port
        ):
            client = Client(f"https://127.0.0.1:{port}", hub.first_key)
            vendor.will("first", rest := threading.Event(), "rest")
            with client.listen(client.begin(agent="3")) as events:
                read_until(events, "first")  # which would never come if nginx held it back
                rest.set()
                assert list(events)[-1].name == "completed"
            assert client.upload("a.txt", "x " * 2**21).status_code == 201
            assert (
                client.get("/api/v1/agents?limit=1").json()["next"].startswith(str(client.base_url))
            )

            admin = AdminClient(client.base_url)
            admin.headers["Origin"] = str(client.base_url)
            assert (
                admin.submit(
                    "/admin/login/", username="admin", password=hub.first_password
                ).status_code
                == 302
            )
