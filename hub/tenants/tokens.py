"""User tokens: short-lived, signed, and stored nowhere.

One stops working when it expires, when the key that made it is revoked, or when its user is erased.
"""

import time
from datetime import UTC, datetime

from django.core.signing import BadSignature, Signer

from hub.base.errors import Refusal
from hub.base.prepared import Prepared, arg
from hub.tenants.access import Caller
from hub.tenants.models import User

PREFIX = "hubt_"

_user = User.objects.filter(pk=arg("user")).values_list("tenant_id", "name", "tenant__limits__id")
_user_alone = Prepared(_user)
_user_with_key = Prepared(_user.filter(tenant__keys=arg("key"), tenant__keys__active=True))


def issue(user: User, *, key_id: int | None, seconds: int) -> tuple[str, datetime]:
    expires = int(time.time()) + seconds
    token = PREFIX + _signer().sign(f"{user.pk}.{key_id or 0}.{expires}")
    return token, datetime.fromtimestamp(expires, UTC)


def caller_with_token(token: str) -> Caller:
    invalid = Refusal(401, "invalid_token", "The user token is not valid, or has been revoked.")
    try:
        user_id, key_id, expires = map(int, _signer().unsign(token.removeprefix(PREFIX)).split("."))
    except BadSignature:
        raise invalid from None
    if time.time() >= expires:
        raise Refusal(401, "token_expired", "The user token has expired. Make a new one.")
    found = (
        _user_with_key.first(user=user_id, key=key_id)
        if key_id
        else _user_alone.first(user=user_id)
    )
    if found is None:
        raise invalid
    tenant_id, name, a_limit = found
    return Caller(
        tenant_id, user_id, name, key_id or None, has_token=True, may_have_limits=bool(a_limit)
    )


def _signer() -> Signer:
    return Signer(salt="hub.user-token", sep=".")
