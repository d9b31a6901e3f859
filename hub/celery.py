"""For `celery -A hub worker` and `celery -A hub beat`."""

import os

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hub.settings")

from django.conf import settings

from hub.base.background import app

if not settings.REDIS_URL:
    raise SystemExit("error: REDIS_URL is not set. Without Redis, `serve` runs the tasks itself.")

__all__ = ["app"]
