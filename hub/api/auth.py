from typing import Any

from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from hub.base.errors import Refusal, invalid
from hub.tenants.access import Caller, caller_with_key


class KeyAuthentication(BaseAuthentication):
    """`Authorization: Bearer KEY`, and `X-User` for which of the tenant's users it acts as."""

    def authenticate(self, request: Request) -> tuple[Caller, Any]:
        return self.identify(request.META.get("HTTP_AUTHORIZATION", ""), user_name(request)), None

    def identify(self, authorization: str, name: str) -> Caller:
        scheme, _, key = authorization.partition(" ")
        if scheme.lower() != "bearer" or not key.strip():
            raise Refusal(401, "missing_key", "Send an API key as 'Authorization: Bearer KEY'.")
        return caller_with_key(key=key.strip(), user_name=name)


def user_name(request: Request) -> str:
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
