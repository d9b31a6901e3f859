from django.http import HttpRequest, HttpResponse

from chats.runner import runner
from hub.api.views import json_response


def health(request: HttpRequest) -> HttpResponse:
    """The process serves. A load balancer may ask by address, so the host name is not checked."""
    if runner.draining:
        return json_response({"status": "shutting down"}, status=503)
    return json_response({"status": "ok"})
