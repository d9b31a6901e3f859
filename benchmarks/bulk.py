"""Fill a MySQL database with many conversations, far sooner than asking for them would."""

from collections.abc import Callable
from typing import Any

Sql = Callable[..., list[Any]]


def add_user(sql: Sql, name: str) -> int:
    sql(f"""INSERT IGNORE INTO hub_user (tenant_id, name, anonymous, created)
        VALUES (1, '{name}', 0, NOW())""")
    return int(sql(f"SELECT id FROM hub_user WHERE name = '{name}'")[0][0])


def add_sessions(sql: Sql, *, user: str, prefix: str, sessions: int, rounds: int) -> None:
    """Sessions `prefix-0` and up, with chats `prefix-0-0` and up, each of a few hundred bytes."""
    owner = add_user(sql, user)
    sql(f"""
        INSERT INTO session_info (tenant_id, user_id, session_id, session_name, agent_id, revision,
            node_revisions, named_by_person, title_asked, pinned, archived, updated)
        SELECT 1, {owner}, CONCAT('{prefix}-', n), CONCAT('Session ', n), 'mock', n, '[]', 0, 0, 0, 0,
            NOW() - INTERVAL n SECOND
        FROM ({_numbers(sessions)}) numbers""")
    sql(f"""
        INSERT INTO chat_info (tenant_id, user_id, session_ref_id, session_id, chat_id, node_id,
            creator, state, version, versions, rating, comment, question, answer)
        SELECT 1, {owner}, s.id, s.session_id, CONCAT(s.session_id, '-', n), '', '', 'completed',
            1, 1, '', '',
            CONCAT('What does fox number ', n, ' do? 狐狸做什么'),
            REPEAT('It jumps over the dog. ', 15)
        FROM session_info s JOIN ({_numbers(rounds)}) numbers
        WHERE s.session_id LIKE '{prefix}-%' ORDER BY s.id, n""")
    sql("ANALYZE TABLE session_info, chat_info")


def _numbers(count: int) -> str:
    digit = " UNION ALL ".join(f"SELECT {n} d" for n in range(10))
    places = range(len(str(count - 1)))
    total = " + ".join(f"t{place}.d * {10**place}" for place in places)
    tables = " JOIN ".join(f"({digit}) t{place}" for place in places)
    return f"SELECT {total} n FROM {tables} HAVING n < {count}"
