import threading

import pytest

from tests.support.client import Client, events_of
from tests.support.processes import Hub, wait_for

pytestmark = pytest.mark.standalone


def test_a_stream_that_is_handed_over_fails_and_resumes_on_the_next_server(vendor, tmp_path):
    environment = {**vendor.environment, "HUB_SHUTDOWN_GRACE": "0"}
    vendor.will(threading.Event())
    vendor.will("A")
    with Hub(tmp_path, env=environment) as first:
        client = Client(first.url, first.first_key)
        configs = {"vendor": "chatgpt", "model": "test-model"}
        client.post("/api/v1/agents", json={"agent_id": "test", "name": "T", "configs": configs})
        body = {"model": "test", "input": "Q", "stream": True}
        with client.stream("POST", "/v1/responses", json=body) as response:
            wait_for(lambda: vendor.calls)
            first.popen.terminate()
            *seen, last = events_of(response)
        first.popen.wait()
    assert (last.name, last.data["code"]) == ("error", "interrupted")

    with Hub(tmp_path, env=environment) as second:
        query = {"stream": True, "starting_after": seen[-1].data["sequence_number"]}
        path = f"/v1/responses/{seen[0].data['response']['id']}"
        rest = list(events_of(Client(second.url, client.key).get(path, params=query)))
    assert "".join(event.data.get("delta", "") for event in rest) == "A"
    assert rest[-1].name == "response.completed"
