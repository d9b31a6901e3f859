"""Chats in batches that are small in bytes as well as in rows.

A batch is in memory all at once, and SQLite rewrites the whole of each row that it changes while
every other writer waits. A chat's size is known from its storage charge, without reading it. Only
what strangers wrote has one.
"""

from collections.abc import Iterable, Iterator

from django.db.models import QuerySet

from chats.models import ChatInfo

BATCH_BYTES = 2**20
SIZED = ("id", "charge__size")  # the columns of a Sized

Sized = tuple[int, int | None]


def split(chats: Iterable[Sized]) -> Iterator[list[int]]:
    """Their ids, in order. A chat that is larger than a batch is one by itself."""
    batch: list[int] = []
    batch_bytes = 0
    for pk, size in chats:
        if batch and batch_bytes + (size or 0) > BATCH_BYTES:
            yield batch
            batch, batch_bytes = [], 0
        batch.append(pk)
        batch_bytes += size or 0
    if batch:
        yield batch


def first_batch(chats: QuerySet[ChatInfo], max_rows: int) -> list[int]:
    """For a loop that takes each batch out of `chats`, by deleting or marking it."""
    return next(split(chats.values_list(*SIZED)[:max_rows]), [])
