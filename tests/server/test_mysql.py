import pytest

from benchmarks.bulk import Filler
from tests.support.client import Client, History
from tests.support.processes import Hub

pytestmark = pytest.mark.standalone


def test_an_old_character_set_and_a_short_idle_limit(mysql, vendor, tmp_path):
    url = mysql.new_database("old", "CHARACTER SET utf8mb3")
    mysql.sql("SET GLOBAL wait_timeout = 2")
    try:
        with Hub(tmp_path, env={"DATABASE_URL": url, **vendor.environment}) as hub:
            vendor.will("😀", 5, "!")
            assert Client(hub.url, hub.first_key).ask("🙂", agent="3").error is None
    finally:
        mysql.sql("SET GLOBAL wait_timeout = DEFAULT")

    assert mysql.sql("SELECT question, answer FROM old.chat_info") == [("🙂", "😀!")]
    tables = "SELECT table_name FROM information_schema.tables WHERE table_schema = 'old'"
    assert mysql.sql(f"{tables} AND table_collation != 'utf8mb4_bin'") == [("django_migrations",)]


def test_context_reads_only_its_own_rows(production, sql, mysql, database_name):
    def rows_read():
        return int(sql("SHOW GLOBAL STATUS LIKE 'Innodb_rows_read'")[0][1])

    filler = Filler(mysql.connect(database_name))
    with production(REDIS_URL="") as hub:
        filler.add_sessions(user="ann", prefix="long", sessions=1, rounds=5000)
        filler.add_sessions(user="bob", prefix="newer", sessions=100, rounds=50)
        before = rows_read()
        assert len(History(Client(hub.url, hub.first_key)).messages("long-0")) == 20
        assert rows_read() - before < 100
