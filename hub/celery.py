"""For `celery -A hub worker` and `celery -A hub beat`."""

import os

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hub.settings")

import django
from celery.signals import worker_init
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connections

try:
    from hub.base.background import app  # This import is the first to read the settings.
except ImproperlyConfigured as error:
    raise SystemExit(f"error: {error}") from None

if not settings.REDIS_URL:
    raise SystemExit("error: REDIS_URL is not set. Without Redis, `serve` runs the tasks itself.")


@worker_init.connect
def _check_installation(**_: object) -> None:
    django.setup()
    from hub.first_start import check_secret, check_storage

    try:
        check_storage()
        check_secret()
    except ImproperlyConfigured as error:
        raise SystemExit(f"error: {error}") from None
    finally:
        connections.close_all()  # The Celery worker's processes are forked from this one.


__all__ = ["app"]
