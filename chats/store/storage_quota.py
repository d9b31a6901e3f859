"""A user's storage quota, which counts what the user stores as a stranger.

What is deleted counts half until it is purged. So deleting makes room at once, and yet storing and
deleting by turns cannot take more than twice the quota.

Callers with no key are one user, whose quota one of them could fill for all. So instead each address
may store so much a day.
"""

from collections.abc import Mapping

from django.conf import settings
from django.db.models import Exists, F, OuterRef, Q, Sum

from chats.models import Attachment, ChatInfo, StorageCharge, StorageTotal
from hub.base import prepared
from hub.base.database import atomically
from hub.base.errors import Refusal
from hub.base.fair_share import give_way
from hub.base.inserts import insert_many
from hub.base.jsonstream import encode
from hub.base.models import Status
from hub.base.prepared import Prepared, arg
from hub.tenants.access import Caller
from hub.usage import rates
from sessions.access import lock_session
from sessions.models import SessionInfo

ROW_BYTES = 2048  # The rows and indexes of a chat with no text take about this much.

_COLUMNS = {ChatInfo: "chat_id", SessionInfo: "session_id", Attachment: "attachment_id"}
_total = Prepared(StorageTotal.objects.filter(user=arg("user")).values_list("size"))


def size_of(*values: object) -> int:
    give_way()
    return ROW_BYTES + len(encode(values))


def require_room(caller: Caller, size: int) -> None:
    """Raise Refusal unless the caller has room for `size` more bytes.

    This may have to count again, so call it before a transaction, and not inside one.
    """
    if caller.is_anonymous:
        limit = settings.HUB_ANONYMOUS_DAILY_BYTES
        name = f"an address's {limit} stored bytes a day (HUB_ANONYMOUS_DAILY_BYTES)"
        rates.check_today(f"bytes:{caller.stranger}", limit, name=name)
    elif caller.is_stranger:
        _check_quota(caller, size)


def _check_quota(caller: Caller, size: int) -> None:
    quota = settings.HUB_TOKEN_STORAGE_BYTES
    if (found := _total.first(user=caller.user_id)) is None:
        atomically(StorageTotal.objects.get_or_create, user_id=caller.user_id)
    total = found[0] if found else 0
    if total + size > quota and _count_again(caller.user_id, total) + size > quota:
        limit = f"{quota} bytes (HUB_TOKEN_STORAGE_BYTES)"
        message = f"There is no room for this in the user's {limit}. Delete some sessions or files."
        raise Refusal(413, "storage_full", message)


def charge(caller: Caller, row: ChatInfo | SessionInfo | Attachment, size: int) -> None:
    """Charge a stranger for stored bytes.

    Call this in the transaction that makes the row, or in one that holds its session's lock.
    """
    if caller.is_stranger:
        of_row = {_COLUMNS[type(row)]: row.pk}
        if not StorageCharge.objects.filter(**of_row).update(size=F("size") + size):
            StorageCharge.objects.create(user_id=caller.user_id, size=size, **of_row)
        _add_to_total(caller, size)


def charge_new_chats(caller: Caller, sizes: Mapping[int, int]) -> None:
    if caller.is_stranger:
        insert_many(
            [StorageCharge(user_id=caller.user_id, chat_id=pk, size=n) for pk, n in sizes.items()]
        )
        _add_to_total(caller, sum(sizes.values()))


def pay_for(caller: Caller, row: ChatInfo | SessionInfo, *values: object) -> None:
    """Charge a stranger for a name, a comment or the like, or raise Refusal.

    Call this before the values are written to a row that exists.
    """
    if not (caller.is_stranger and any(values)):
        return
    size = len(encode(values))
    require_room(caller, size)

    def charge_locked() -> None:
        if lock_session(row.session_ref_id if isinstance(row, ChatInfo) else row.pk):
            charge(caller, row, size)

    atomically(charge_locked)


def _add_to_total(caller: Caller, size: int) -> None:
    if caller.is_anonymous:
        rates.add_today(f"bytes:{caller.stranger}", settings.HUB_ANONYMOUS_DAILY_BYTES, size)
    else:
        prepared.increase(StorageTotal(pk=caller.user_id), "size", size)


def _count_again(user_id: int, total_before: int) -> int:
    chats = ChatInfo.objects.filter(attachments=OuterRef("attachment"))
    is_deleted = (
        Q(chat__status=Status.DELETED)
        | Q(session__status=Status.DELETED)
        | (Exists(chats) & ~Exists(chats.filter(status=Status.NORMAL)))
    )
    sums = StorageCharge.objects.filter(user_id=user_id).aggregate(
        stored=Sum("size", default=0), deleted=Sum("size", filter=is_deleted, default=0)
    )
    total = int(sums["stored"] - sums["deleted"] // 2)
    if total != total_before:  # If another request has added to it meanwhile, it stays too high.
        atomically(StorageTotal.objects.filter(user=user_id, size=total_before).update, size=total)
    return total
