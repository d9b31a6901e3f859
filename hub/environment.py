"""Read settings from the environment. A bad one raises an error of one line that names it."""

import importlib.util
import os
import secrets
from pathlib import Path
from typing import Any

import dj_database_url
from django.core.exceptions import ImproperlyConfigured
from dotenv import load_dotenv
from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from hub import url_options


def load_env_file() -> None:
    try:
        load_dotenv(".env", encoding="utf-8-sig", interpolate=False)
    except (OSError, ValueError) as error:
        raise ImproperlyConfigured(f"cannot read .env, which must be UTF-8 text: {error}") from None


def setting(name: str, kind: Any, default: Any) -> Any:
    if not (text := os.environ.get(name, "").strip()):
        return default
    return _checked(name, kind, text)


def list_setting(name: str, default: list[str], each: Any = str) -> list[str]:
    items = [item.strip() for item in os.environ.get(name, "").split(",") if item.strip()]
    return [_checked(name, each, item) for item in items] or default


def require_extra(extra: str, *, module: str, because: str) -> None:
    if not importlib.util.find_spec(module):
        raise ImproperlyConfigured(f'{because} needs the {extra} extra: pip install ".[{extra}]"')


def data_dir() -> Path:
    path = Path(setting("HUB_DATA_DIR", str, "hub-data")).expanduser().resolve()
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(
            f"HUB_DATA_DIR: cannot create {path}: {error.strerror}"
        ) from None
    return path


def stored_secret(folder: Path) -> str:
    """Return the secret of a hub that was given none. It is made once, and kept with the data."""
    path = folder / "secret_key"
    try:
        with FileLock(folder / "secret_key.lock"):
            if not path.exists() or not path.stat().st_size:
                path.touch(mode=0o600)
                path.write_text(secrets.token_urlsafe(48))
            return path.read_text().strip()
    except OSError as error:
        raise ImproperlyConfigured(f"HUB_DATA_DIR: cannot use {path}: {error.strerror}") from None


def database(url: str, name: str = "DATABASE_URL") -> dict[str, Any]:
    """`name` is what an error calls the URL."""
    if not url.startswith(("mysql://", "sqlite://")):
        raise ImproperlyConfigured(f"{name} must look like mysql://user:password@host:3306/name")
    try:
        config = dict(dj_database_url.parse(url, conn_max_age=None, conn_health_checks=True))
    except ValueError:
        raise ImproperlyConfigured(
            f"{name} cannot be read. Percent-encode any of @ : / # ? in the password."
        ) from None
    if config["NAME"] in ("", ":memory:"):
        raise ImproperlyConfigured(f"{name} names no database.")
    try:
        if url.startswith("sqlite"):
            return {**config, "OPTIONS": _SQLITE_OPTIONS | url_options.sqlite_options(url)}
        options_in_url = url_options.mysql_options(url)
    except ValueError as error:
        raise ImproperlyConfigured(f"{name}: {error}") from None
    return {**config, "OPTIONS": _mysql_options(name) | options_in_url}


_SQLITE_OPTIONS = {
    # A transaction that began as a reader cannot wait its turn to write: it would fail as "locked".
    "transaction_mode": "IMMEDIATE",
    "timeout": 30,
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
}


def _mysql_options(name: str) -> dict[str, Any]:
    require_extra("mysql", module="MySQLdb", because=name)
    return {
        "charset": "utf8mb4",
        "connect_timeout": 5,
        # Strict mode refuses long text instead of cutting it. UTC is for the times that MySQL fills
        # in.
        "init_command": "SET sql_mode='STRICT_ALL_TABLES', time_zone='+00:00'",
    }


def _checked(name: str, kind: Any, text: str) -> Any:
    try:
        return TypeAdapter(kind).validate_python(text)
    except ValidationError as error:
        reason = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise ImproperlyConfigured(f"{name}: {reason}") from None
