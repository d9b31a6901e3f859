"""The original's MySQL database, which is only ever read."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import msgspec
import numpy as np

from hub import environment
from hub.base.mysql.tls import require_encryption

Row = dict[str, Any]
TABLES = ("agent_info", "session_info", "chat_info", "chat_his_info")
_BATCH = 500


class Source:
    def __init__(self, url: str) -> None:
        database = environment.database(url, "the source")  # It also reports a missing mysqlclient.
        import MySQLdb.cursors

        self.error = MySQLdb.Error
        self._address = {
            "host": database["HOST"],
            "port": int(database["PORT"] or 3306),
            "database": database["NAME"],
            "user": database["USER"],
            "password": database["PASSWORD"],
            **database["OPTIONS"],
        }
        self._address.pop("isolation_level", None)  # This is Django's option, not the driver's.
        self._connect = MySQLdb.connect
        self._cursors = MySQLdb.cursors

    def open(self) -> None:
        # Its `timestamp` columns are given in the connection's time zone, which `init_command`
        # has set to UTC. One snapshot serves all four tables.
        self._connection = self._connect(**self._address)
        require_encryption(self._connection, self._address)
        self.query("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        self.query("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY")

    def query(self, statement: str) -> list[Row]:
        cursor = self._connection.cursor(self._cursors.DictCursor)
        cursor.execute(statement)
        return list(cursor.fetchall())

    def count(self, table: str, after: int) -> int:
        return int(self.query(f"SELECT COUNT(*) n FROM {table} WHERE id > {after}")[0]["n"])

    def batches(self, table: str, after: int) -> Iterator[list[Row]]:
        """An earlier answer says whether its chat holds the same question and answer now."""
        columns = "t.*"
        join = ""
        if table == "chat_his_info":
            same = " AND ".join(
                f"BINARY c.{name} <=> BINARY t.{name}" for name in ("question", "answer")
            )
            columns = f"t.*, c.id IS NOT NULL AND {same} AS is_same"
            join = "LEFT JOIN chat_info c USING (chat_id)"
        while rows := self.query(
            f"SELECT {columns} FROM {table} t {join} WHERE t.id > {after} ORDER BY t.id LIMIT {_BATCH}"
        ):
            yield [{name: _cleaned(name, value) for name, value in row.items()} for row in rows]
            after = rows[-1]["id"]

    def newest_answers(self) -> Any:
        """Return the sorted ids of each chat's last row in chat_his_info, at eight bytes each."""
        cursor = self._connection.cursor(self._cursors.SSCursor)
        cursor.execute("SELECT MAX(id) FROM chat_his_info GROUP BY chat_id")
        return np.sort(np.fromiter((newest for (newest,) in cursor), np.int64))


def plain_answer(stored: str) -> str | None:
    """Return the text of an answer, which the original keeps as a JSON array of messages.

    Return None if it is anything else.
    """
    try:
        return "".join(
            each.content or "" for each in msgspec.json.decode(stored, type=list[_Message])
        )
    except (msgspec.DecodeError, RecursionError):
        return None


class _Message(msgspec.Struct):
    content: str | None


def _cleaned(name: str, value: Any) -> Any:
    if isinstance(value, datetime):
        return value.replace(tzinfo=UTC)
    # MySQL took "a " and "a" for one id.
    return value.rstrip(" ") if name.endswith("_id") and isinstance(value, str) else value
