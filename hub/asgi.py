"""The ASGI application. `serve` runs it; so can any ASGI server that sends lifespan events."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hub.settings")
django.setup(set_prefix=False)

from hub.application import build  # noqa: E402 - models can be imported only after setup

application = build()
