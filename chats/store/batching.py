"""Chats in batches that are small in bytes as well as in rows.

A batch is in memory all at once, and SQLite rewrites the whole of each row that it changes while
every other writer waits. A chat's size is known from its storage charge, without reading it. Only
what strangers wrote has one.
"""

from collections.abc import Iterable, Iterator

from django.db.models import QuerySet

from chats.models import ChatInfo

BATCH_BYTES = 2**20
ID_AND_SIZE_COLUMNS = ("id", "charge__size")

IdAndSize = tuple[int, int | None]


def split(chats: Iterable[IdAndSize]) -> Iterator[list[int]]:
    """Yield batches of the chats' ids, in order.

    A chat that is too large for a batch gets one to itself.
    """
    batch: list[int] = []
    batch_bytes = 0
    for pk, size in chats:
        if batch and batch_bytes + (size or 0) > BATCH_BYTES:
            yield batch
            batch = []
            batch_bytes = 0
        batch.append(pk)
        batch_bytes += size or 0
    if batch:
        yield batch


def first_batch(chats: QuerySet[ChatInfo], max_rows: int) -> list[int]:
    """Return the first batch, for a loop that removes each batch from `chats` by deleting it."""
    return next(split(chats.values_list(*ID_AND_SIZE_COLUMNS)[:max_rows]), [])
