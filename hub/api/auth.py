from typing import Any

from django.conf import settings
from django.http import HttpRequest
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from hub.base.errors import Refusal, invalid
from hub.tenants import tokens
from hub.tenants.access import Caller, anonymous_caller, caller_with_key, stranger_at
from hub.usage import rates


class KeyAuthentication(BaseAuthentication):
    """`Authorization: Bearer` with a user token, or with a key and optionally `X-User`."""

    def authenticate(self, request: Request) -> tuple[Caller, Any]:
        view: Any = (request.parser_context or {})["view"]
        authorization = request.META.get("HTTP_AUTHORIZATION", "")
        name = _user_name(request)
        if not authorization and view.open_to_anyone and settings.HUB_ALLOW_ANONYMOUS:
            return _count_request(anonymous_caller(request.META.get("REMOTE_ADDR", ""))), None
        *scheme, secret = authorization.split() or [""]
        if not secret or [word.lower() for word in scheme] not in view.schemes:
            raise Refusal(401, "missing_key", "Send an API key as 'Authorization: Bearer KEY'.")
        if not secret.startswith(tokens.PREFIX):
            return caller_with_key(key=secret, user_name=name), None
        caller = tokens.caller_with_token(secret)
        if request.method not in view.open_to_tokens or name not in ("", caller.user_name):
            raise Refusal(403, "key_required", "A user token cannot do this. It needs an API key.")
        return _count_request(caller), None


def stranger_behind(request: HttpRequest, view: Any) -> str:
    """Return what the caller's `stranger` will be, without using the database."""
    if authorization := request.META.get("HTTP_AUTHORIZATION", "").split():
        secret = authorization[-1]
        return tokens.stranger_with(secret) if secret.startswith(tokens.PREFIX) else ""
    if view.open_to_anyone and settings.HUB_ALLOW_ANONYMOUS and request.method != "OPTIONS":
        return stranger_at(request.META.get("REMOTE_ADDR", ""))
    return ""


def _count_request(stranger: Caller) -> Caller:
    limit = settings.HUB_TOKEN_REQUESTS_PER_MINUTE
    name = f"a user token's {limit} requests a minute (HUB_TOKEN_REQUESTS_PER_MINUTE)"
    rates.count(f"requests:{stranger.stranger}", limit, name=name)
    return stranger


def _user_name(request: Request) -> str:
    header = request.META.get("HTTP_X_USER")
    if header is None:
        return ""
    # An app that lost its user's name must not land all such users in one account.
    if not header.strip():
        raise invalid("X-User", "is empty. Leave it out to act as the tenant's default user.")
    try:
        return str(header.encode("latin-1").decode())
    except UnicodeDecodeError:
        raise invalid("X-User", "must be UTF-8") from None
