"""Empty SQLite's write-ahead log, which holds deleted rows as they were.

That cannot be done while a reader, such as a backup, may still need the log. Waiting for the reader
would block every writer, so a job tries again and again until the reader has ended.
"""

from django.db import connection

from hub.base.database import atomically
from hub.base.jobs import job
from hub.base.models import PendingJob

_RETRY_SECONDS = 1
_CRASH_SECONDS = 60


def schedule_emptying() -> None:
    """Call this in the transaction that deletes, in case the process dies before `empty_log`."""
    if connection.vendor == "sqlite":
        empty_log.schedule_in(_CRASH_SECONDS)


@job("empty_sqlite_log", waits=(10, 60, 600, 3600, 86_400))
def empty_log() -> None:
    """Call this outside any transaction. It does nothing on MySQL."""
    if connection.vendor != "sqlite":
        return
    served = list(PendingJob.objects.filter(name=empty_log.name).values_list("pk", flat=True))
    if _truncate():
        PendingJob.objects.filter(pk__in=served).delete()
    else:
        atomically(_try_again_soon)


def _try_again_soon() -> None:
    """One job serves all the deletes so far, however many were made during a backup."""
    PendingJob.objects.filter(name=empty_log.name).delete()
    empty_log.schedule_in(_RETRY_SECONDS)


def _truncate() -> bool:
    """Empty the log. Return False at once if another connection is using it."""
    with connection.cursor() as cursor:
        (usual_timeout,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute("PRAGMA busy_timeout = 0")
        try:
            # The passive checkpoint does the copying, because writers can go on beside it.
            cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")
            is_busy, _, _ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual_timeout}")
    return not is_busy
