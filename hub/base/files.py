from django.core.files.storage import default_storage

from hub.base.jobs import job


@job(waits=(60, 600, 3600, 86_400))
def discard_files(paths: list[str]) -> None:
    """Scheduled with the delete of their rows, so that neither outlives the other."""
    for path in paths:
        default_storage.delete(path)
