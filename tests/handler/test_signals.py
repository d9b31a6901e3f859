import threading

import httpx
import pytest
from django.core.signals import request_finished, request_started
from django.db.backends.signals import connection_created

from hub.base import request_cycle
from hub.base.asgi_handler import Handler
from hub.tenants.models import Tenant
from tests.support.processes import wait_for

ONCE_EACH = ["started", "finished"]


@pytest.fixture
def heard(views):
    """The signals of the handler so far, noted by receivers that use the ORM."""
    names = []

    def receiver(signal, **_):
        Tenant.objects.count()
        names.append("started" if signal is request_started else "finished")

    for signal in (request_started, request_finished):
        signal.connect(receiver, sender=Handler)
    yield names
    for signal in (request_started, request_finished):
        signal.disconnect(receiver, sender=Handler)


def once_finished(heard):
    wait_for(lambda: "finished" in heard)
    return heard


@pytest.mark.parametrize(
    "route",
    "/api/v1/sessions /health /admin/login/ /nowhere /file /sync_stream /async_stream /async_view"
    " /later /failing_later".split(),
)
def test_each_signal_is_sent_once(client, views, heard, route):
    views.go.set()
    client.get(route)
    assert once_finished(heard) == ONCE_EACH


@pytest.mark.parametrize("stream", [False, True])
def test_each_signal_is_sent_once_for_a_turn(client, heard, stream):
    client.post("/api/v1/chats", json={"agent": "test", "content": "Q", "stream": stream})
    assert once_finished(heard) == ONCE_EACH


def test_each_signal_is_sent_once_for_a_request_that_cannot_be_read(client, heard):
    headers = {"Content-Type": "text/plain; name*=no-such-charset''%41"}
    assert client.post("/api/v1/chats", headers=headers).status_code == 400
    assert once_finished(heard) == ONCE_EACH


@pytest.mark.parametrize("route", ["/sync_stream", "/async_stream", "/async_view", "/later"])
def test_each_signal_is_sent_once_when_the_client_leaves(client, heard, route):
    with pytest.raises(httpx.ReadTimeout):
        client.get(route, timeout=0.5)
    assert once_finished(heard) == ONCE_EACH


def test_a_request_has_not_finished_while_it_streams(client, heard):
    with client.stream("GET", "/async_stream") as response:
        lines = response.iter_lines()
        next(lines)
        assert heard == ["started"]
    once_finished(heard)


def test_with_no_receiver_a_turn_makes_no_trip_for_the_signals(client, monkeypatch):
    trips = []
    monkeypatch.setattr(request_cycle._receivers_pool, "run", trips.append)
    client.chat()
    client.get("/health")
    assert trips == []


def test_the_signals_do_not_close_a_threads_connection(client, heard):
    threads = []

    def note_thread(**_):
        threads.append(threading.get_ident())

    connection_created.connect(note_thread)
    for _ in range(20):
        client.get("/api/v1/sessions")
    wait_for(lambda: heard.count("finished") == 20)
    connection_created.disconnect(note_thread)
    assert len(threads) == len(set(threads))


def test_health_answers_while_a_receiver_waits(client, views):
    def receiver(**_):
        views.go.wait(60)

    request_started.connect(receiver)
    try:
        assert client.get("/health", timeout=10).status_code == 200
    finally:
        request_started.disconnect(receiver)
