from functools import cache
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.utils.module_loading import import_string


def load_named(setting: str, path: str) -> Any:
    """Import a team's own class or function, which this setting names."""
    try:
        return import_string(path)
    except ImportError as error:
        raise ImproperlyConfigured(f"{setting}: cannot import {path}: {error}") from None


@cache
def instance_named(setting: str, path: str) -> Any:
    """Return the single instance of a class that this setting names."""
    return load_named(setting, path)()
