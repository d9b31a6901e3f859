import unicodedata

from django.contrib import admin
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from hub.base.errors import Refusal
from hub.tenants import tokens
from hub.tenants.access import user_named
from hub.tenants.keys import digest
from hub.tenants.models import DEFAULT_TENANT_ID
from hub.usage import rates

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


@require_safe
@never_cache
def chat_page(request: HttpRequest) -> HttpResponse:
    response = render(request, "web/chat.html")
    response["Content-Security-Policy"] = _POLICY
    return response


def admin_login(request: HttpRequest) -> HttpResponse:
    """Admin's own view, with a limit on wrong passwords: for a name from one address, and from all."""
    # As the login form reads it, or each spelling of a name would have a count of its own.
    name = digest(unicodedata.normalize("NFKC", request.POST.get("username", "")).strip())
    counters = {f"login:{name}:{request.META.get('REMOTE_ADDR')}": 5, f"login:{name}": 20}
    if request.method != "POST":
        return admin.site.login(request)
    try:
        for counter, most in counters.items():
            rates.count(counter, most, name=f"{most} tries at a password a minute")
    except Refusal as refusal:
        wait = {"Retry-After": refusal.details["retry_after"]}
        return HttpResponse(refusal.message, "text/plain", status=429, headers=wait)
    response = admin.site.login(request)
    if response.status_code == 302:
        for counter, most in counters.items():
            rates.forget(counter, most)
    return response


@require_POST
def admin_token(request: HttpRequest) -> HttpResponse:
    """A user token for whoever is logged in to admin, as a user of the default tenant."""
    if not request.user.is_staff:
        return JsonResponse(
            {"error": {"code": "not_admin", "message": "Sign in again."}}, status=401
        )
    user = user_named(DEFAULT_TENANT_ID, f"admin:{request.user.get_username()}"[:127])
    token, _ = tokens.issue(user, key_id=None, seconds=12 * 3600)
    return JsonResponse({"token": token})
