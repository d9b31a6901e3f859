"""For load balancers and monitors, which may ask by address: the host name is not checked."""

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from chats.metrics import exposition
from chats.runner import runner
from hub.api.views import ApiView, json_response
from hub.base import redis
from hub.base.errors import Refusal
from hub.tenants.keys import digest
from hub.tenants.models import DEFAULT_TENANT_ID, ApiKey


def health(request: HttpRequest) -> HttpResponse:
    if runner.draining:
        return json_response({"status": "shutting down"}, status=503)
    return json_response({"status": "ok"})


def ready(request: HttpRequest) -> HttpResponse:
    """Redis is reported but does not count: every route answers rightly without it."""
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return json_response({"status": "the database cannot be reached"}, status=503)
    if runner.draining or not settings.REDIS_URL or redis.attempt(lambda client: client.ping()):
        return health(request)
    return json_response({"status": "ok", "redis": "away"})


def metrics(request: HttpRequest) -> HttpResponse:
    """They are of all tenants, so another tenant's key will not do."""
    secret = request.headers.get("Authorization", "").removeprefix("Bearer ")
    operators = ApiKey.objects.filter(tenant=DEFAULT_TENANT_ID, active=True, digest=digest(secret))
    if secret and (constant_time_compare(secret, settings.HUB_METRICS_TOKEN) or operators.exists()):
        return HttpResponse(exposition(), content_type=CONTENT_TYPE_PLAIN_0_0_4)
    refusal = Refusal(401, "invalid_key", "Send HUB_METRICS_TOKEN, or a key of the default tenant.")
    response: HttpResponse = ApiView().handle_exception(refusal)
    return response
