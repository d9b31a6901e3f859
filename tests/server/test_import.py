import json
import uuid
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.client import Client
from tests.support.processes import Hub

pytestmark = pytest.mark.standalone

TABLES = "agent_info, session_info, chat_info, chat_his_info"


@pytest.fixture
def original(mysql):
    """As the Java service leaves it, on a server in Beijing time, for an account that only reads."""
    name = f"original_{uuid.uuid4().hex[:8]}"
    mysql.new_database(name)
    sql = partial(mysql.sql, database=name)
    for statement in Path(__file__).with_name("original.sql").read_text().split(";"):
        sql(statement)
    sql(f"CREATE USER {name}")
    sql(f"GRANT SELECT ON {name}.* TO {name}")

    def answer(session, chat, question, text, *, status=0, has_chat=True):
        stored = text and json.dumps([{"role": "assistant", "type": "markdown", "content": text}])
        row = (session, chat, question, stored, status, "2024-06-11 10:00:00")
        columns = "session_id, chat_id, question, answer, status, created"
        if has_chat:
            again = "ON DUPLICATE KEY UPDATE question = VALUES(question), answer = VALUES(answer)"
            sql(f"INSERT INTO chat_info ({columns}) VALUES %s {again}", [row])
        sql(
            f"INSERT INTO chat_his_info ({columns}, chat_his_id) VALUES %s",
            [(*row, uuid.uuid4().hex)],
        )

    sql("SET GLOBAL time_zone = '+08:00'")
    configs = '{"vendor":"aliyun","model":"test-theirs"}'
    sql(
        "INSERT INTO agent_info (id, agent_id, name, details, configs) VALUES (7, '3', 'Theirs', '', %s), (8, 'bare', 'Bare', '', NULL)",
        [configs],
    )
    sql(
        "INSERT INTO session_info (session_id, agent_id, status) VALUES ('s', '7', NULL), ('gone', '001', 1), ('taken', '7', 0)"
    )
    for text in ("A", "B", "A"):
        answer("s", "c1", "Q1", text)
    answer("s", "deleted", "no", "no", status=1)
    answer("s", "null", None, None)
    answer("s", "c2", "Q2", "狐😀")
    answer("gone", "in-gone", "Q", "A")
    answer("taken", "in-taken", "Q", "A")
    answer("nowhere", "orphan", "Q", "kept")
    answer("s", "lost", "Q", "only here", has_chat=False)
    yield SimpleNamespace(
        url=f"mysql://{name}@127.0.0.1:{mysql.port}/{name}", name=name, sql=sql, answer=answer
    )
    sql("SET GLOBAL time_zone = DEFAULT")


@pytest.mark.parametrize("database", ["SQLite", "MySQL"])
def test_everything_survives_and_it_can_be_run_again(original, production, vendor, database):
    def versions():
        return [
            each["answer"] for each in client.get("/api/v1/chats/c1/versions").json()["results"]
        ]

    with production(**({"DATABASE_URL": ""} if database == "SQLite" else {})) as hub:
        client = Client(hub.url, hub.first_key)
        client.ask("ours", agent="echo", session="taken")
        dry = hub.manage("import_original", original.url, "--dry-run").stdout
        assert client.get("/api/v1/sessions/s").status_code == 404
        report = hub.manage("import_original", original.url).stdout

        assert dry.splitlines()[:-1] == report.splitlines()[:-1]
        for line in (
            "1  sessions made for orphan chats",
            "1  deleted chats made",
            "with no question",
        ):
            assert line in report
        assert versions() == ["A", "B", "A"]
        assert client.get("/ai-model-hub/chat/c1").json()["created"] == "2024-06-11 10:00:00"
        found = {
            name: client.get(f"/api/v1/chats/{name}").json()
            for name in ("orphan", "in-taken", "deleted", "in-gone")
        }
        assert [chat.get("session") for chat in found.values()] == [
            "nowhere",
            "taken~imported",
            None,
            None,
        ]
        client.ask("Q3", agent=None, session="s")
        assert (vendor.last.body["model"], vendor.last.texts) == (
            "test-theirs",
            ["Q1", "A", "Q2", "狐😀", "Q3"],
        )

        assert "Done: 0 new rows" in hub.manage("import_original", original.url).stdout
        original.answer("s", "c1", "Q1", "later")
        hub.manage("import_original", original.url)
        assert versions() == ["A", "B", "A", "later"]
        client.ask("Q4", agent=None, session="s")
        assert vendor.last.texts[1] == "later"


def test_serve_pointed_at_it_changes_nothing(original, mysql, tmp_path):
    def state():
        return (
            original.sql("SHOW TABLES"),
            original.sql(f"CHECKSUM TABLE {TABLES}"),
            original.sql(f"SHOW CREATE DATABASE {original.name}"),
        )

    before = state()
    hub = Hub(
        tmp_path, env={"DATABASE_URL": f"mysql://root@127.0.0.1:{mysql.port}/{original.name}"}
    )
    for command in (["serve", "--port", 0], ["migrate"]):
        assert "import_original" in hub.manage(*command, check=False).stderr
    assert state() == before
