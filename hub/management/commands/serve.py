import contextlib
import logging
import os
import resource
import signal
import socket
import tempfile
from argparse import ArgumentParser
from typing import Any

import uvicorn
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import BaseCommand
from django.db import connection, connections
from filelock import BaseFileLock, FileLock, Timeout
from uvicorn.supervisors import Multiprocess

from agents.llm import targets
from chats.runtime import leases
from hub import consul, first_start
from vendors import BUILT_IN, environment, vendor_named

logger = logging.getLogger(__name__)


class Command(BaseCommand):
    help = "Migrate, set up on the first start, and serve. This is the production server too."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8080)
        parser.add_argument(
            "--workers", type=int, default=1, help="more than one needs MySQL and Redis"
        )
        parser.add_argument(
            "--no-migrate", action="store_true", help="refuse to start on old tables"
        )

    def handle(self, *, host: str, port: int, workers: int, no_migrate: bool, **_: Any) -> None:
        _check_settings(workers)
        # Take the port before the first start's setup, whose password is shown only once.
        listener = _listen(host, port)
        self._sole_server = _lock_sqlite() if connection.vendor == "sqlite" else None
        first_start.ensure_tables(migrate=not no_migrate)
        first = first_start.install_once()
        if self._sole_server:
            leases.release_all()
        if problem := first_start.packet_size_problem():
            logger.warning(problem)
        self.stdout.write(_banner(_address(listener), first))
        self.stdout.flush()
        connections.close_all()
        _allow_many_connections()
        config = uvicorn.Config(
            "hub.asgi:application",
            workers=workers,
            lifespan="on",
            ws="none",
            timeout_worker_healthcheck=30,
            log_config=None,
            access_log=False,
            server_header=False,
            # This must be longer than a proxy's, or the proxy would reuse a closed connection.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=2,
        )
        # Once it has shut down, uvicorn raises the signal again, which would skip the clean-up.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with (
            contextlib.suppress(KeyboardInterrupt),
            consul.registered(*listener.getsockname()[:2]),
        ):
            if workers == 1:
                uvicorn.Server(config).run([listener])
            else:
                with tempfile.TemporaryDirectory(prefix="hub-metrics-") as folder:
                    os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
                    Multiprocess(config, [listener]).run()


def _check_settings(workers: int) -> None:
    if workers < 1:
        raise ImproperlyConfigured("--workers must be at least 1.")
    if workers > 1 and not (settings.REDIS_URL and connection.vendor == "mysql"):
        raise ImproperlyConfigured(
            "--workers: processes share turns through MySQL and Redis, so more than one needs "
            "DATABASE_URL and REDIS_URL."
        )
    first_start.check_settings()
    first_start.check_storage()


def _lock_sqlite() -> BaseFileLock:
    lock = FileLock(f"{settings.HUB_DATABASE_LABEL}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise ImproperlyConfigured(
            "another server is using this SQLite file. More than one needs MySQL and Redis."
        ) from None
    return lock


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise ImproperlyConfigured(f"cannot listen on {host}:{port}: {error}") from None


def _allow_many_connections() -> None:
    """A stream takes two sockets, and the usual limit is 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65_536)), hard))


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _banner(address: str, first: first_start.FirstStart | None) -> str:
    lines = [f"AI Model Hub is at {address}", f"Database: {settings.HUB_DATABASE_LABEL}", ""]
    if first:
        lines += [
            "This is the first start. These are shown only once:",
            f"  Admin:    {address}/admin/",
        ]
        if first.admin_password:
            lines += [
                f"  User:     {first_start.ADMIN_NAME}",
                f"  Password: {first.admin_password}",
            ]
        lines += [
            f"  API key:  {first.api_key}",
            "",
            "Try it:",
            f"  curl -N {address}/ai-model-hub/ai/stream/chat"
            f" -H 'Authorization: Bearer {first.api_key}'"
            """ -H 'Content-Type: application/json' -d '{"agent": "echo", "content": "Hello"}'""",
            "",
        ]
    vendors = [f"  {name:<9} {_readiness(name)}" for name in targets.vendor_names()]
    return "\n".join([*lines, "Vendors:", *vendors, ""])


def _readiness(name: str) -> str:
    vendor = vendor_named(name)
    endpoints = targets.endpoints_of(vendor)
    if not endpoints:
        needed = environment.key_variable(vendor) if name in BUILT_IN else "an active credential"
        return f"not ready: needs {needed}"
    if sources := ", ".join(endpoint.source for endpoint in endpoints if endpoint.source):
        return f"ready ({sources})"
    return f"needs a server at {vendor.default_url}" if vendor.default_url else "ready (offline)"
