from collections.abc import Callable
from functools import lru_cache

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.urls import Resolver404, ResolverMatch, resolve

from hub.api.native.files import TakesUpload
from hub.api.views import ApiView

GetResponse = Callable[[HttpRequest], HttpResponseBase]


@lru_cache(maxsize=64)  # the routes that are asked most have no id in them
def _api_route(path: str) -> ResolverMatch:
    return resolve(path, "hub.api.urls")


def answer_api_routes(get_response: GetResponse) -> GetResponse:
    """API routes are told a key, never a cookie, so they skip the middleware that pages need."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        try:
            match = request.resolver_match = _api_route(request.path_info)
        except Resolver404:
            return get_response(request)
        response: HttpResponseBase = match.func(request, *match.args, **match.kwargs)
        response["X-Content-Type-Options"] = "nosniff"
        return response

    return middleware


def body_limit(request: HttpRequest) -> int:
    """How much of this request's body is worth reading."""
    try:
        view = getattr(_api_route(request.path_info).func, "cls", ApiView)
    except Resolver404:
        view = TakesUpload if request.path.startswith("/admin/") else ApiView
    return view.body_limit()[0]
