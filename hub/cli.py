"""The program behind both `python manage.py` and `ai-model-hub`."""

import os
import sys

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import OperationalError


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "hub.settings"
    try:
        # Read the settings now. Django would delay a bad setting's error, and then hide it.
        _ = settings.DATABASES
        execute_from_command_line(sys.argv)
    except ImproperlyConfigured as error:
        sys.exit(f"error: {error}")
    except OperationalError as error:
        sys.exit(f"error: cannot use the database {settings.HUB_DATABASE_LABEL}: {error.args[-1]}")
