"""Import a million of the original's rows: `python -m benchmarks.adoption`."""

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


def main() -> None:
    rows = []
    with stack.services(pinned=False) as around:
        for chats in (48_000, 480_000):
            source = fill(around, f"original{chats}", chats)
            env = {"DATABASE_URL": around.mysql.new_database(f"hub{chats}")}
            command = [sys.executable, ROOT / "manage.py", "import_original", source]
            began, most = time.perf_counter(), 0
            with Process(command, around.folder, env=env) as run:
                watched = psutil.Process(run.popen.pid)
                while run.popen.poll() is None and time.perf_counter() - began < 900:
                    most = max(most, watched.memory_info().rss)
                    time.sleep(0.2)
                if run.popen.returncode != 0:
                    raise RuntimeError(run.log[-1000:])
            rows.append([chats * 21 // 10, time.perf_counter() - began, most / 1e6])
    stack.print_table(["rows", "seconds", "most MB"], rows)


if __name__ == "__main__":
    main()
