from django.http import HttpRequest, HttpResponse

from hub.api.views import json_response


def health(request: HttpRequest) -> HttpResponse:
    """The process serves. A load balancer may ask by address, so the host name is not checked."""
    return json_response({"status": "ok"})
