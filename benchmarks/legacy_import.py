"""Import the original's rows, and copy SQLite to MySQL: `python -m benchmarks.adoption`."""

import sys
import time
from functools import partial

import psutil

from benchmarks import stack
from tests.support.processes import ROOT, Process

_ANSWER = (
    """CONCAT('[{"role":"assistant","type":"markdown","content":"', REPEAT('狐 fox ', 60), '"}]')"""
)


def fill(around: stack.Services, name: str, chats: int) -> str:
    url, sql = around.mysql.new_database(name), partial(around.mysql.sql, database=name)
    for statement in (ROOT / "tests/server/original.sql").read_text().split(";"):
        sql(statement)
    sql("SET GLOBAL cte_max_recursion_depth = 1000000")
    counting = "WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < {})"
    sql(f"INSERT INTO session_info (session_id) {counting.format(chats // 10)} SELECT i FROM n")
    columns = "session_id, chat_id, question, answer"
    sql(
        f"INSERT INTO chat_info ({columns}) {counting.format(chats)}"
        f" SELECT i DIV 10, i, 'Why?', {_ANSWER} FROM n"
    )
    sql(f"INSERT INTO chat_his_info ({columns}, chat_his_id) SELECT {columns}, id FROM chat_info")
    return url


def run(around: stack.Services, database: str, *arguments: object) -> list[float]:
    """A command's seconds and most MB, on a new database."""
    env = {"DATABASE_URL": around.mysql.new_database(database)}
    began, most = time.perf_counter(), 0
    with Process(
        [sys.executable, ROOT / "manage.py", *arguments], around.folder, env=env
    ) as command:
        watched = psutil.Process(command.popen.pid)
        while command.popen.poll() is None and time.perf_counter() - began < 900:
            most = max(most, watched.memory_info().rss)
            time.sleep(0.2)
        if command.popen.returncode != 0:
            raise RuntimeError(command.log[-1000:])
    return [time.perf_counter() - began, most / 1e6]


def main() -> None:
    rows = []
    with stack.services(pinned=False) as around:
        for chats in (48_000, 480_000):
            cost = run(
                around, f"hub{chats}", "import_original", fill(around, f"original{chats}", chats)
            )
            rows.append([f"import_original, {chats * 21 // 10} rows", *cost])
    for chats in (10_000, 100_000):
        with stack.services(pinned=False) as around, stack.our_hub(around, None) as hub:
            hub.filler.add_sessions(user="all", prefix="s", sessions=chats // 10, rounds=10)
            file = hub.server.folder / "hub-data/hub.sqlite3"
            rows.append([f"copy_sqlite, {chats} chats", *run(around, "hub", "copy_sqlite", file)])
    stack.print_table(["command", "seconds", "most MB"], rows)


if __name__ == "__main__":
    main()
