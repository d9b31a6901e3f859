import json

import httpx
import pytest

from tests.support.processes import Hub, Process, free_port, program, wait_for

pytestmark = pytest.mark.standalone


def test_registered_while_it_serves(tmp_path):
    pytest.importorskip("consul")
    ports = {name: free_port() for name in ("http", "server", "serf_lan")}
    closed = {"dns": -1, "grpc": -1, "serf_wan": -1}
    config = {"ports": ports | closed, "disable_update_check": True, "bind_addr": "127.0.0.1"}
    (tmp_path / "consul.json").write_text(json.dumps(config))
    command = [program("consul"), "agent", "-dev", "-config-file", "consul.json"]

    with Process(command, tmp_path, port=ports["http"]) as consul:

        def services(**query):
            response = httpx.get(f"{consul.url}/v1/health/service/ai-model-hub", params=query)
            return response.json() if response.is_success else []

        with Hub(tmp_path, env={"CONSUL_HTTP_ADDR": f"127.0.0.1:{consul.port}"}) as hub:
            [healthy] = wait_for(lambda: services(passing="true"), 30)
            assert healthy["Service"]["Port"] == hub.port
            assert "200 OK" in healthy["Checks"][-1]["Output"]
            hub.stop()
            assert hub.popen.returncode == 0
        wait_for(lambda: not services())
