"""Fill a hub's database with conversations, far sooner than asking for them would."""

import itertools
import random
import sqlite3
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

_WORDS = "the fox jumps over a lazy dog while Servers restart and 狐狸 跳过 数据库 索引 queries wait".split()
_TEXTS = [" ".join(random.Random(n).choices(_WORDS, k=90)) for n in range(997)]  # about 500 bytes
_TWO_WEEKS = timedelta(days=13)


class Filler:
    """Takes a connection of `sqlite3` or of MySQLdb."""

    def __init__(self, connection: Any) -> None:
        self._connection, self._cursor = connection, connection.cursor()
        self._mark = "?" if isinstance(connection, sqlite3.Connection) else "%s"

    def add_sessions(self, *, user: str, prefix: str, sessions: int, rounds: int) -> None:
        """Sessions `prefix-0` and up, with chats `prefix-0-0` and up, over the last two weeks."""
        owner = {"tenant_id": 1, "user_id": self._user(user)}
        first_session, first_chat, first_usage = map(
            self._next_id, ("session_info", "chat_info", "hub_usage")
        )
        start = datetime.now(UTC).replace(tzinfo=None) - _TWO_WEEKS

        def moment(number: int, of: int) -> str:
            return str(start + _TWO_WEEKS * number / of)

        def each_chat() -> Iterator[tuple[int, int, int, str]]:
            for n, (session, index) in enumerate(itertools.product(range(sessions), range(rounds))):
                yield n, session, index, moment(n, sessions * rounds)

        self._insert(
            "session_info",
            (
                {
                    "id": first_session + n,
                    "session_id": f"{prefix}-{n}",
                    "session_name": f"Session {n}",
                }
                | {
                    "agent_id": "mock",
                    "node_revisions": "[]",
                    "updated": moment(n, sessions),
                    **owner,
                }
                for n in range(sessions)
            ),
        )
        self._insert(
            "chat_info",
            (
                {"id": first_chat + n, "session_ref_id": first_session + session, **owner}
                | {"session_id": f"{prefix}-{session}", "chat_id": f"{prefix}-{session}-{index}"}
                | {"question": f"What about number {n}?", "answer": _TEXTS[n % len(_TEXTS)]}
                | {"state": "completed", "version": 1, "versions": 1, "created": at}
                | dict.fromkeys(("run_id", "last_run_id"), f"{first_chat + n:032x}")
                for n, session, index, at in each_chat()
            ),
        )
        used = {"agent_id": "mock", "vendor": "chatgpt", "model": "mock"}
        self._insert(
            "hub_usage",
            (
                {"id": first_usage + n, "input_tokens": 900, "output_tokens": 120, "created": at}
                | {"purpose": "answer", **owner, **used}
                for n, _, _, at in each_chat()
            ),
        )
        self._insert(
            "chat_run",
            (
                {
                    "id": f"{first_chat + n:032x}",
                    "chat_ref_id": first_chat + n,
                    "tenant_id": 1,
                    **used,
                }
                | {"usage_id": first_usage + n, "state": "completed", "started": at, "ended": at}
                for n, _, _, at in each_chat()
            ),
        )

    def _user(self, name: str) -> int:
        if not self.one(f"SELECT id FROM hub_user WHERE name = '{name}'"):
            self._insert(
                "hub_user", iter([{"tenant_id": 1, "name": name, "created": "2027-01-01"}])
            )
        return self.one(f"SELECT id FROM hub_user WHERE name = '{name}'")

    def _next_id(self, table: str) -> int:
        return self.one(f"SELECT MAX(id) FROM {table}") + 1

    def one(self, query: str) -> Any:
        self._cursor.execute(query)
        return next((row[0] for row in self._cursor.fetchall()), 0) or 0

    def _insert(self, table: str, rows: Iterator[dict[str, Any]]) -> None:
        blanks = self._blanks(table)
        while batch := [blanks | row for row in itertools.islice(rows, 5000)]:
            marks = ", ".join([self._mark] * len(batch[0]))
            statement = f"INSERT INTO {table} ({', '.join(batch[0])}) VALUES ({marks})"
            self._cursor.executemany(statement, [tuple(row.values()) for row in batch])
            self._connection.commit()

    def _blanks(self, table: str) -> dict[str, Any]:
        """Zero or nothing, for each column that needs a value and has no default."""
        if self._mark == "?":
            self._cursor.execute(f"PRAGMA table_info({table})")
            needed = [(c[1], c[2]) for c in self._cursor.fetchall() if c[3] and c[4] is None]
        else:
            self._cursor.execute(f"SHOW COLUMNS FROM {table}")
            needed = [
                (c[0], c[1]) for c in self._cursor.fetchall() if c[2] == "NO" and c[4] is None
            ]
        is_text = ("char", "text")
        return {
            name: "" if any(t in kind.lower() for t in is_text) else 0
            for name, kind in needed
            if name != "id"
        }
