"""User tokens: short-lived, signed, and stored nowhere.

One stops working when it expires, when the key that made it is revoked, or when its user is erased.
One that a staff login made has no key, and stops working when that login may no longer chat.
"""

import time
from datetime import UTC, datetime

import msgspec
from django.core.signing import BadSignature, Signer, b64_decode, b64_encode

from hub.base import secrets
from hub.base.errors import Refusal, invalid
from hub.base.prepared import Prepared, arg
from hub.tenants import staff
from hub.tenants.access import Caller
from hub.tenants.models import User

PREFIX = "hubt_"
_MAX_CHARS = 6000  # A token travels in a header, and nginx takes one of 8 KB.

_user = User.objects.filter(pk=arg("user")).values_list("tenant_id", "name", "tenant__limits__id")
_user_alone = Prepared(_user)
_user_with_key = Prepared(_user.filter(tenant__keys=arg("key"), tenant__keys__active=True))


class Claims(msgspec.Struct, frozen=True, omit_defaults=True):
    """What the maker of a token says of its user. The user can read this, but not change it."""

    agents: tuple[str, ...] = ()
    variables: dict[str, str] = {}
    groups: tuple[str, ...] = ()
    all_agents: bool = False
    encrypted_session_key: str = ""  # In clear, it would be a cookie that opens admin.


class _Content(msgspec.Struct, frozen=True):
    user_id: int
    key_id: int
    expires: int
    claims: Claims


def issue(
    user: User, *, key_id: int | None, seconds: int, claims: Claims | None = None
) -> tuple[str, datetime]:
    expires = int(time.time()) + seconds
    fields = [str(user.pk), str(key_id or 0), str(expires)]
    if claims and claims != Claims():
        fields.append(b64_encode(msgspec.json.encode(claims)).decode())
    token = PREFIX + _signer().sign(".".join(fields))
    if len(token) > _MAX_CHARS:
        why = f"agents, variables and groups make a token of over {_MAX_CHARS} characters"
        raise invalid("body", why)
    return token, datetime.fromtimestamp(expires, UTC)


def issue_for_staff(user: User, *, session_key: str, seconds: int) -> str:
    claims = Claims(all_agents=True, encrypted_session_key=secrets.encrypt(session_key))
    token, _ = issue(user, key_id=None, seconds=seconds, claims=claims)
    return token


def stranger_with(token: str) -> str:
    """Return the token's `stranger`, from its signed content alone. This needs no database."""
    content = _read(token)
    return _stranger(content) if content else ""


def caller_with_token(token: str) -> Caller:
    not_valid = Refusal(401, "invalid_token", "The user token is not valid, or has been revoked.")
    if (content := _read(token)) is None:
        raise not_valid
    if time.time() >= content.expires:
        raise Refusal(401, "token_expired", "The user token has expired. Make a new one.")
    if content.key_id:
        found = _user_with_key.first(user=content.user_id, key=content.key_id)
    else:
        found = _user_alone.first(user=content.user_id)
    if found is None:
        raise not_valid
    tenant_id, name, any_limit_id = found
    if not content.key_id and not _login_may_chat_as(name, content.claims):
        raise not_valid
    return Caller(
        tenant_id,
        content.user_id,
        name,
        content.key_id or None,
        may_have_limits=bool(any_limit_id),
        stranger=_stranger(content),
        all_agents=content.claims.all_agents,
        agents=content.claims.agents,
        variables=content.claims.variables,
        groups=content.claims.groups,
    )


def _login_may_chat_as(user_name: str, claims: Claims) -> bool:
    if not claims.encrypted_session_key:
        return False
    login = staff.login_of(secrets.decrypt(claims.encrypted_session_key))
    # A login that was renamed has left its old name, and so this user, free for another.
    return staff.may_chat(login) and staff.hub_user_name(login) == user_name


def _read(token: str) -> _Content | None:
    try:
        unsigned = _signer().unsign(token.removeprefix(PREFIX))
    except BadSignature:
        return None
    user_id, key_id, expires, *encoded_claims = unsigned.split(".")
    claims = Claims()
    if encoded_claims:
        claims = msgspec.json.decode(b64_decode(encoded_claims[0].encode()), type=Claims)
    return _Content(int(user_id), int(key_id), int(expires), claims)


def _stranger(content: _Content) -> str:
    return f"user:{content.user_id}"


def _signer() -> Signer:
    return Signer(salt="hub.user-token", sep=".")
