"""Registration with Consul, for as long as `serve` runs."""

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

logger = logging.getLogger(__name__)

SERVICE = "ai-model-hub"
# Registering is repeated for a Consul agent that was down, or has forgotten the service.
_REPEAT_SECONDS = 10


@contextmanager
def registered(host: str, port: int) -> Iterator[None]:
    if not settings.CONSUL_HTTP_ADDR:
        yield
        return
    import consul

    try:
        agent = consul.Consul(connections_timeout=2).agent
    except (consul.ConsulException, TypeError):
        raise ImproperlyConfigured("CONSUL_HTTP_ADDR must look like 127.0.0.1:8500") from None
    address = settings.HUB_ADVERTISE_HOST
    if not address:
        address = socket.getfqdn() if host in ("0.0.0.0", "::") else host
    service_id = f"{SERVICE}-{address}-{port}"
    url_host = f"[{address}]" if ":" in address else address
    health = f"http://{url_host}:{port}/health"
    check = consul.Check.http(health, "5s", timeout="3s", deregister="10m")
    ended = threading.Event()

    def keep_registered() -> None:
        while True:
            try:
                if ended.is_set():
                    agent.service.deregister(service_id)
                    return
                if service_id not in agent.services():
                    agent.service.register(SERVICE, service_id, address, port, check=check)
            except (consul.ConsulException, OSError) as error:
                logger.warning("Consul failed: %s", error)
                if ended.is_set():
                    return
            ended.wait(_REPEAT_SECONDS)

    thread = threading.Thread(target=keep_registered, name="consul")
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
