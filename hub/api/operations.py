"""Routes for load balancers and monitors.

These may ask by IP address, so the host name is not checked.
"""

import asyncio
import shutil

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from chats.metrics import exposition
from chats.runtime.runner import runner
from hub.api.views import ApiView, json_response
from hub.base import database, redis
from hub.base.errors import Refusal
from hub.base.http import Later
from hub.tenants.keys import digest
from hub.tenants.models import DEFAULT_TENANT_ID, ApiKey

_CHECK_SECONDS = 3
# The checks have a thread of their own, so that a busy server does not look broken.
_checks = database.Pool("ready", 1)


def health(request: HttpRequest) -> HttpResponse:
    """This runs on the event loop and needs no database.

    A server that waits for its database still holds answers, and must not be restarted.
    """
    if runner.draining:
        return json_response({"status": "shutting down"}, status=503)
    return json_response({"status": "ok"})


def ready(request: HttpRequest) -> Later:
    async def respond() -> HttpResponse:
        try:
            status = await asyncio.wait_for(_checks.run(_check_services), _CHECK_SECONDS)
        except TimeoutError:
            status = {"status": "the database or the storage does not answer"}
        if runner.draining:
            return health(request)
        return json_response(status, status=200 if status["status"] == "ok" else 503)

    return Later(respond)


NEED_NO_THREAD = (health, ready)


def _check_services() -> dict[str, str]:
    """Redis is reported but does not count: every route answers rightly without it."""
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return {"status": "the database cannot be reached"}
    # With less room than this, an upload or a turn on SQLite could fail at any moment.
    if shutil.disk_usage(settings.HUB_DATA_DIR).free < 2 * settings.HUB_MAX_UPLOAD_BYTES:
        return {"status": "the disk of HUB_DATA_DIR is nearly full"}
    if settings.REDIS_URL and not redis.attempt(lambda client: client.ping()):
        return {"status": "ok", "redis": "away"}
    return {"status": "ok"}


def metrics(request: HttpRequest) -> HttpResponse:
    """The metrics cover all tenants, so only the operator's token or keys may read them."""
    secret = request.headers.get("Authorization", "").removeprefix("Bearer ")
    operators = ApiKey.objects.filter(tenant=DEFAULT_TENANT_ID, active=True, digest=digest(secret))
    if secret and (constant_time_compare(secret, settings.HUB_METRICS_TOKEN) or operators.exists()):
        return HttpResponse(exposition(), content_type=CONTENT_TYPE_PLAIN_0_0_4)
    refusal = Refusal(401, "invalid_key", "Send HUB_METRICS_TOKEN, or a key of the default tenant.")
    response: HttpResponse = ApiView().handle_exception(refusal)
    return response
