"""Files in Django's storage, each of which has a row. Neither may outlive the other."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.core.files.uploadhandler import FileUploadHandler

from hub.base.database import atomically
from hub.base.errors import cannot_store
from hub.base.fair_share import give_way
from hub.base.jobs import job
from hub.base.models import PendingJob

_CLEAN_UP_AFTER_SECONDS = 3600


class UploadGivingWay(FileUploadHandler):
    """Django's first upload handler. It passes every piece on to the next."""

    def receive_data_chunk(self, raw_data: bytes, start: int) -> bytes:
        give_way()
        return raw_data

    def file_complete(self, file_size: int) -> None:
        return None


def store_files(files: "Mapping[str, File[Any]]", save_row: Callable[[], None]) -> None:
    """The row is saved only once all of its files are whole. Raises Refusal, and leaves nothing."""
    clean_up = atomically(discard_files.schedule_in, _CLEAN_UP_AFTER_SECONDS, list(files))
    try:
        for path, file in files.items():
            default_storage.save(path, file)
    except Exception as error:  # Each storage has errors of its own.
        with suppress(Exception):  # If this fails too, the job will delete the files later.
            discard_files.work(list(files))
            atomically(clean_up.delete)
        raise cannot_store(error) from error

    def keep() -> None:
        save_row()
        PendingJob.objects.filter(pk=clean_up.pk).delete()

    atomically(keep)


@job("discard_files", waits=(60, 600, 3600, 86_400))
def discard_files(paths: list[str]) -> None:
    for path in paths:
        default_storage.delete(path)
