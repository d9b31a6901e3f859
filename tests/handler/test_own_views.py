"""A team's own views behave as Django's documentation says."""

import asyncio
import logging

import httpx
import pytest

from chats.runtime.runner import runner
from hub.api.middleware import plan_for
from hub.base.asgi_handler import Handler
from tests.handler.urls import FILE
from tests.support.processes import wait_for

STREAMS = ["/sync_stream", "/async_stream"]


def test_a_file_is_sent_whole(client, views):
    response = client.get("/file")
    assert (response.status_code, response.content) == (200, FILE)


@pytest.mark.parametrize("method", ["GET", "HEAD"])
def test_a_file_is_closed(client, views, method):
    assert client.request(method, "/file").headers["Content-Length"] == str(len(FILE))
    wait_for(lambda: views.file.closed)


@pytest.mark.parametrize("route", STREAMS)
def test_a_streams_first_piece_arrives_before_its_last_is_made(client, views, route):
    with client.stream("GET", route) as response:
        lines = response.iter_lines()
        assert next(lines) == "first"
        views.go.set()
        assert list(lines) == ["default"]


@pytest.mark.parametrize("route", STREAMS)
def test_a_stream_is_closed_when_its_client_leaves(client, views, route):
    with client.stream("GET", route) as response:
        next(response.iter_lines())
    assert views.ended.wait(10)


@pytest.mark.parametrize("route", STREAMS)
def test_head_does_not_wait_for_a_streams_body(client, views, route):
    assert client.head(route).status_code == 200
    assert client.get("/health").status_code == 200  # This goes over the same connection.


def test_a_stream_can_read_its_requests_body(client, views):
    assert client.post("/echo", content=b"there and back").content == b"there and back"


def test_an_async_view_runs_on_the_servers_event_loop(client, views):
    views.go.set()
    assert client.get("/async_view").text == "default"
    assert views.loop is runner.running_loop()


def test_an_async_view_is_cancelled_when_its_client_leaves(client, views):
    with pytest.raises(httpx.ReadTimeout):
        client.get("/async_view", timeout=0.5)
    assert views.ended.wait(10)


def test_a_responses_own_close_may_use_the_orm(client, views):
    client.get("/own_close")
    assert views.ended.wait(10)


def test_a_204_is_sent_with_no_body(client, views, caplog):
    assert client.get("/no_content").status_code == 204
    client.get("/health")
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]


@pytest.mark.parametrize("route", ["/address", "/later_address"])
def test_reverse_knows_the_root_path(views, route):
    async def get():
        transport = httpx.ASGITransport(Handler(plan_for), root_path="/hub")
        async with httpx.AsyncClient(transport=transport) as http:
            return await http.get(f"http://localhost/hub{route}")

    assert asyncio.run(get()).text == "/hub/admin/"


def logged_statuses(caplog, route):
    records = [each for each in caplog.records if each.name == "hub.requests"]
    return [each.fields["status"] for each in records if f" {route} " in each.getMessage()]


@pytest.mark.parametrize(
    ("route", "status"), [("/file", 200), ("/later", 201), ("/failing_later", 500)]
)
def test_the_logged_status_is_the_one_that_was_sent(client, views, caplog, route, status):
    views.go.set()
    assert client.get(route).status_code == status
    assert wait_for(lambda: logged_statuses(caplog, route)) == [status]


@pytest.mark.parametrize("route", ["/later", "/async_view"])
def test_a_client_that_leaves_before_any_status_is_logged_as_499(client, views, caplog, route):
    with pytest.raises(httpx.ReadTimeout):
        client.get(route, timeout=0.5)
    assert wait_for(lambda: logged_statuses(caplog, route)) == [499]
