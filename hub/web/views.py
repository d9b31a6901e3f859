import unicodedata

import msgspec
from django.contrib import admin, auth
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe

from hub.base.errors import Refusal, invalid
from hub.base.ids import id_problem
from hub.tenants import staff, tokens
from hub.tenants.access import caller_with_key, user_named
from hub.tenants.keys import digest
from hub.tenants.models import DEFAULT_TENANT_ID
from hub.usage import rates

_TOKEN_SECONDS = 12 * 3600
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
    # Normalise the name as the login form does, or each spelling would have a count of its own.
    name = digest(unicodedata.normalize("NFKC", request.POST.get("username", "")).strip())
    counters = {f"login:{name}:{request.META.get('REMOTE_ADDR')}": 5, f"login:{name}": 20}
    if request.method != "POST":
        return admin.site.login(request)
    try:
        for counter, max_tries in counters.items():
            rates.count(counter, max_tries, name=f"{max_tries} tries at a password a minute")
    except Refusal as refusal:
        wait = {"Retry-After": refusal.details["retry_after"]}
        return HttpResponse(refusal.message, "text/plain", status=429, headers=wait)
    response = admin.site.login(request)
    if response.status_code == 302:
        for counter, max_tries in counters.items():
            rates.forget(counter, max_tries)
    return response


@require_POST
def admin_token(request: HttpRequest) -> HttpResponse:
    """A user token for whoever is logged in to admin, as a user of the default tenant."""
    session_key = request.session.session_key
    if not request.user.is_staff or not session_key:
        return _refused(Refusal(401, "not_admin", "Sign in again."))
    if not staff.may_chat(request.user):
        message = (
            "Your login may not use the chat page. "
            "Ask an administrator for the permission “Can use the chat page”."
        )
        return _refused(Refusal(403, "permission_required", message))
    user = user_named(DEFAULT_TENANT_ID, staff.hub_user_name(request.user))
    token = tokens.issue_for_staff(user, session_key=session_key, seconds=_TOKEN_SECONDS)
    return JsonResponse({"token": token})


@csrf_exempt  # It reads no cookie.
@require_POST
def key_token(request: HttpRequest) -> HttpResponse:
    """A user token for whoever holds an API key. It reaches all of the key's agents.

    The API's own tokens name their agents one by one, and only about a hundred ids fit in one.
    """
    key = request.headers.get("Authorization", "").removeprefix("Bearer ")
    try:
        caller = caller_with_key(key=key, user_name="")
        user = user_named(caller.tenant_id, _name_to_chat_as(request))
    except Refusal as refusal:
        return _refused(refusal)
    claims = tokens.Claims(all_agents=True)
    token, _ = tokens.issue(user, key_id=caller.key_id, seconds=_TOKEN_SECONDS, claims=claims)
    return JsonResponse({"token": token})


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    """Ends this browser's login to admin, if it has one, and so every token that the login made."""
    auth.logout(request)
    return HttpResponse(status=204)


class _KeySignIn(msgspec.Struct, forbid_unknown_fields=True):
    user: str


def _name_to_chat_as(request: HttpRequest) -> str:
    try:
        name = msgspec.json.decode(request.body, type=_KeySignIn).user
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise invalid("body", str(error)) from None
    if not name:
        raise invalid("user", "must not be empty")
    if problem := id_problem(name):
        raise invalid("user", problem)
    return name


def _refused(refusal: Refusal) -> HttpResponse:
    return JsonResponse({"error": refusal.as_dict()}, status=refusal.status)
