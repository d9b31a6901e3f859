"""The options after the `?` of a database's or Redis's URL. A bad one raises ValueError."""

import os
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl, urlencode

from pydantic import (
    AfterValidator,
    BeforeValidator,
    NonNegativeFloat,
    NonNegativeInt,
    TypeAdapter,
    ValidationError,
)


def _readable(path: str) -> str:
    if not os.access(path, os.R_OK):
        raise ValueError(f"{path} cannot be read")
    return path


_Path = Annotated[str, AfterValidator(_readable)]
_SslMode = Annotated[
    Literal["DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"],
    BeforeValidator(str.upper),
]
# Celery's manual writes CERT_REQUIRED, which redis-py would refuse. Both accept "required".
_CertificateCheck = Annotated[
    Literal["required", "optional", "none"],
    BeforeValidator(lambda text: text.lower().removeprefix("cert_")),
]

_MYSQL_FILES = ("ssl_ca", "ssl_capath", "ssl_cert", "ssl_key")
_MYSQL: dict[str, Any] = {
    "ssl_mode": _SslMode,
    **dict.fromkeys(_MYSQL_FILES, _Path),
    **dict.fromkeys(("connect_timeout", "read_timeout", "write_timeout"), NonNegativeInt),
    **dict.fromkeys(("ssl", "compress", "local_infile", "multi_statements"), bool),
    **dict.fromkeys(("charset", "collation", "init_command", "sql_mode", "isolation_level"), str),
    **dict.fromkeys(("auth_plugin", "server_public_key_path", "unix_socket"), str),
    **dict.fromkeys(("read_default_file", "read_default_group"), str),
}
_SQLITE: dict[str, Any] = {
    "timeout": NonNegativeFloat,
    "cached_statements": NonNegativeInt,
    "transaction_mode": str,
    "init_command": str,
}
_REDIS: dict[str, Any] = {
    **dict.fromkeys(("db", "health_check_interval", "max_connections", "protocol"), NonNegativeInt),
    **dict.fromkeys(("socket_timeout", "socket_connect_timeout"), NonNegativeFloat),
    **dict.fromkeys(("socket_keepalive", "retry_on_timeout"), bool),
    "client_name": str,
}
_REDIS_TLS: dict[str, Any] = {
    "ssl_cert_reqs": _CertificateCheck,
    "ssl_check_hostname": bool,
    **dict.fromkeys(("ssl_ca_certs", "ssl_ca_path", "ssl_certfile", "ssl_keyfile"), _Path),
    **dict.fromkeys(("ssl_ciphers", "ssl_password"), str),
}


def mysql_options(url: str) -> dict[str, Any]:
    """Return the URL's options in the form that mysqlclient takes."""
    options = _options(url, _MYSQL)
    files = {
        name.removeprefix("ssl_"): options.pop(name) for name in _MYSQL_FILES if name in options
    }
    if files:
        options["ssl"] = files
    return options


def sqlite_options(url: str) -> dict[str, Any]:
    return _options(url, _SQLITE)


def with_redis_options(url: str) -> str:
    """Return the URL to give every client.

    It turns on certificate verification explicitly, which Celery would leave off.
    """
    address = url.partition("?")[0]
    options = _options(url, _REDIS | _REDIS_TLS)
    if address.startswith("rediss:"):
        options.setdefault("ssl_cert_reqs", "required")
        options.setdefault("ssl_check_hostname", options["ssl_cert_reqs"] != "none")
    elif for_tls := [name for name in options if name in _REDIS_TLS]:
        raise ValueError(f"the option {for_tls[0]} needs rediss://")
    return f"{address}?{urlencode(options)}" if options else address


def _options(url: str, kinds: dict[str, Any]) -> dict[str, Any]:
    """A name may have dashes for its underscores, as on MySQL's command line."""
    options = {}
    for written, text in parse_qsl(url.partition("?")[2], keep_blank_values=True):
        name = written.replace("-", "_")
        if name not in kinds:
            raise ValueError(f"unknown option {written!r}. Known are {', '.join(sorted(kinds))}")
        try:
            options[name] = TypeAdapter(kinds[name]).validate_python(text)
        except ValidationError as error:
            reason = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise ValueError(f"the option {written}: {reason}") from None
    return options
