"""Who is calling, and which rows are theirs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from hub.base.errors import Refusal, invalid, not_found
from hub.base.ids import id_problem
from hub.base.prepared import Prepared, arg
from hub.tenants.keys import digest
from hub.tenants.models import DEFAULT_TENANT_ID, ApiKey, OwnedRow, User

R = TypeVar("R", bound=OwnedRow)


@dataclass(frozen=True, slots=True)
class Caller:
    """A key is the tenant's own server, and is trusted. Anyone else is a stranger with a browser."""

    tenant_id: int
    user_id: int
    user_name: str = ""
    key_id: int | None = None
    # This is false if the tenant is known to have no limits, which saves a query.
    may_have_limits: bool = True
    # A stranger's limits are counted under this name. It is empty for a key.
    stranger: str = ""
    # A key named its user in OpenAI's `user` field, and not in X-User.
    is_named_in_body: bool = False
    # The chat page's sign-in sets this, for staff and for a key's holder.
    all_agents: bool = False
    # The tenant's server wrote the fields below into a user token.
    agents: Sequence[str] = ()
    variables: Mapping[str, str] = field(default_factory=dict, hash=False)
    groups: Sequence[str] = ()

    @property
    def is_stranger(self) -> bool:
        return bool(self.stranger)

    @property
    def is_anonymous(self) -> bool:
        return self.is_stranger and not self.user_name


_key_and_user = Prepared(
    ApiKey.objects.filter(
        digest=arg("digest"),
        active=True,
        tenant__users__name=arg("name"),
        tenant__users__anonymous=False,
    ).values_list("id", "tenant_id", "tenant__users__id", "tenant__limits__id")
)


def caller_with_key(*, key: str, user_name: str) -> Caller:
    """A key acts as any user of its tenant. A name that is new makes a user."""
    if problem := id_problem(user_name):
        raise invalid("X-User", problem)
    if known := _key_and_user.first(digest=digest(key), name=user_name):
        key_id, tenant_id, user_id, any_limit_id = known
        return Caller(tenant_id, user_id, user_name, key_id, may_have_limits=bool(any_limit_id))
    row = ApiKey.objects.filter(digest=digest(key), active=True).first()
    if row is None:
        raise Refusal(401, "invalid_key", "The API key is unknown or revoked.")
    return Caller(row.tenant_id, user_named(row.tenant_id, user_name).pk, user_name, row.pk)


def anonymous_caller(address: str) -> Caller:
    """All who send no key share one user, but each address has limits of its own."""
    user, _ = User.objects.get_or_create(tenant_id=DEFAULT_TENANT_ID, name="", anonymous=True)
    return Caller(DEFAULT_TENANT_ID, user.pk, stranger=stranger_at(address))


def stranger_at(address: str) -> str:
    return f"address:{address}"


def access_user(caller: Caller, name: str) -> User:
    user = User.objects.filter(tenant=caller.tenant_id, name=name).first() if name else None
    if user and user.name == name:  # MySQL ignores spaces at the end when it compares.
        return user
    raise not_found("user")


def user_named(tenant_id: int, name: str = "") -> User:
    return User.objects.get_or_create(tenant_id=tenant_id, name=name, anonymous=False)[0]


class OwnedLookup(Generic[R]):
    """The one way from an id that a client sent to a row that belongs to a user."""

    def __init__(self, model: type[R], noun: str) -> None:
        self._noun = noun
        lookup = {"tenant": arg("tenant"), f"{noun}_id": arg("id"), "alive": 1}
        self._by_id = Prepared(model._default_manager.filter(**lookup))

    def find(self, caller: Caller, public_id: str) -> R | None:
        row = self._of_any_user(caller, public_id)
        return row if row and row.user_id == caller.user_id else None

    def access(self, caller: Caller, public_id: str) -> R:
        if row := self.find(caller, public_id):
            return row
        raise not_found(self._noun)

    def row_or_free_id(self, caller: Caller, public_id: str) -> R | None:
        """Look up an id for a request that creates the row if it is new.

        None means that it is free.
        """
        row = self._of_any_user(caller, public_id)
        if row and row.user_id != caller.user_id:
            message = f"This {self._noun} id is taken. Use another, or send none."
            raise Refusal(409, f"{self._noun}_id_taken", message)
        return row

    def _of_any_user(self, caller: Caller, public_id: str) -> R | None:
        """An id that would be refused today is looked up too, since an import may have stored it."""
        row = self._by_id.first(tenant=caller.tenant_id, id=public_id) if public_id else None
        # MySQL ignores spaces at the end when it compares.
        return row if row and getattr(row, f"{self._noun}_id") == public_id else None
