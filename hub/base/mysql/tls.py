"""MariaDB's client library goes on in plain text if a server offers no TLS, even when it is required."""

from collections.abc import Mapping
from typing import Any


def require_encryption(connection: Any, options: Mapping[str, Any]) -> None:
    """Raises the driver's OperationalError if the options ask for TLS and the connection has none."""
    mode = options.get("ssl_mode", "REQUIRED" if options.get("ssl") else "PREFERRED")
    if mode in ("DISABLED", "PREFERRED"):
        return
    with connection.cursor() as cursor:
        cursor.execute("SHOW SESSION STATUS LIKE 'Ssl_cipher'")
        _, cipher = cursor.fetchone()
    if not cipher:
        raise connection.OperationalError(2026, "TLS is required, but the server does not offer it")


def check_new_connection(connection: Any, **_: Any) -> None:
    """Receives Django's `connection_created` signal."""
    if connection.vendor != "mysql":
        return
    try:
        require_encryption(connection.connection, connection.settings_dict["OPTIONS"])
    except Exception:
        connection.close()  # Otherwise the next query would use it.
        raise
