from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from hub.tenants import tokens
from hub.tenants.access import user_named
from hub.tenants.models import DEFAULT_TENANT_ID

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
