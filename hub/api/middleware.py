"""From a request's head to its API route, and to the threads that will serve it."""

from collections.abc import Callable
from functools import lru_cache
from urllib.parse import unquote

from asgiref.sync import iscoroutinefunction
from django.conf import settings
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.urls import Resolver404, ResolverMatch, resolve

from hub.api import operations
from hub.api.auth import stranger_behind
from hub.api.native.files import TakesUpload
from hub.api.other_handlers import answer_whole
from hub.api.views import ApiView
from hub.base import database
from hub.base.asgi_handler import Plan, Request
from hub.base.errors import Refusal
from hub.tenants.access import stranger_at

GetResponse = Callable[[Request], HttpResponseBase]


def answer_api_routes(get_response: GetResponse) -> GetResponse:
    """API routes use a key and never a cookie, so they skip the middleware that pages need."""

    def middleware(request: Request) -> HttpResponseBase:
        if isinstance(request, Request):
            return answer(request)
        return answer_whole(request, lambda: answer(request))

    def answer(request: Request) -> HttpResponseBase:
        match = request.resolver_match = _api_route(request)
        if refusal := getattr(request, "refusal", None):
            return _refuse(match, refusal)
        if match is None:
            return get_response(request)
        response: HttpResponseBase = match.func(request, *match.args, **match.kwargs)
        response["X-Content-Type-Options"] = "nosniff"
        return response

    return middleware


def plan_for(request: Request) -> Plan:
    """This runs on the event loop, before the body is read."""
    usual_limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    match = _api_route(request)
    if match and match.func in operations.NEED_NO_THREAD:
        return Plan(None, usual_limit)
    if view := getattr(match and match.func, "cls", None):
        pool = database.pool if view.is_on_turns_path else database.bulk_pool
        return Plan(pool, view.body_limit()[0], stranger_behind(request, view))
    if (request.method, request.path_info) == ("POST", "/admin/login/"):
        # Checking a password is slow.
        address = request.META.get("REMOTE_ADDR", "")
        return Plan(database.admin_pool, usual_limit, stranger_at(address))
    if request.path_info.startswith("/admin/"):
        return Plan(database.admin_pool, TakesUpload.body_limit()[0])
    return Plan(database.bulk_pool, usual_limit, is_async=not match and _has_async_view(request))


def _has_async_view(request: Request) -> bool:
    try:
        return iscoroutinefunction(resolve(request.path_info).func)
    except Resolver404:
        return False


def _refuse(match: ResolverMatch | None, refusal: Refusal) -> HttpResponse:
    view = getattr(match and match.func, "cls", ApiView)
    response: HttpResponse = view().handle_exception(refusal)
    return response


def _api_route(request: Request) -> ResolverMatch | None:
    """Resolve the raw path. In the decoded one, a slash in an id would look like the route's."""
    raw_path = getattr(request, "scope", {}).get("raw_path") or b""
    if b"%" not in raw_path:
        return _resolve(request.path_info.replace("%", "%25"))  # A test client gives no raw path.
    root = request.META["SCRIPT_NAME"]
    segments = map(unquote, raw_path.removeprefix(root.encode()).split(b"/"))
    return _resolve("/".join(each.replace("%", "%25").replace("/", "%2F") for each in segments))


@lru_cache(maxsize=64)  # The cache can be small, because the busiest routes have no id in them.
def _resolve(path: str) -> ResolverMatch | None:
    try:
        match = resolve(path, "hub.api.urls")
    except Resolver404:
        return None
    match.kwargs = {
        name: unquote(value) if isinstance(value, str) else value
        for name, value in match.kwargs.items()
    }
    return match
