"""Redis and MySQL over real TLS, with certificates from a private authority."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from redis import Redis as RedisClient

from tests.support import certificates
from tests.support.client import Client, History
from tests.support.processes import Hub, MySQL, Redis, wait_for

pytestmark = pytest.mark.standalone


@pytest.fixture(scope="module")
def issued(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    ca = certificates.authority(folder, "ca")
    return SimpleNamespace(
        ca=ca.certificate,
        other_ca=certificates.authority(folder, "other-ca").certificate,
        loopback=certificates.signed_by(ca, folder, "loopback", "IP:127.0.0.1"),
        misnamed=certificates.signed_by(ca, folder, "misnamed", "DNS:other.example"),
    )


def test_every_use_of_redis_works_with_a_private_ca(issued, tmp_path):
    with Redis(tmp_path, tls=issued.loopback) as redis:
        url = f"{redis.url}?ssl_ca_certs={issued.ca}"
        direct = RedisClient.from_url(url)
        env = {"REDIS_URL": url, "HUB_SWEEP_SECONDS": "0.5", "HUB_REDIS_TIMEOUT": "5"}
        with Hub(tmp_path, env=env) as hub:
            client = Client(hub.url, hub.first_key)
            client.with_token("ann").chat(agent="echo", session="s")
            assert direct.keys("LIMITS*")
            wait_for(lambda: direct.pubsub_channels("hub:worker:*"))
            base = client.post("/api/v1/knowledge-bases", json={"name": "N"}).json()["id"]
            client.upload("a.txt", "foxes", f"/api/v1/knowledge-bases/{base}/documents")
            with hub.celery("worker"):
                wait_for(lambda: not hub.sqlite("SELECT 1 FROM hub_job"), 60)
                wait_for(lambda: History(client).messages() and direct.keys("session:history:*"))
            direct.delete("hub")
            with hub.celery("beat"):
                wait_for(lambda: direct.llen("hub"), 60)


@pytest.mark.parametrize("fault", ["unknown authority", "another host's name"])
def test_no_process_talks_to_a_redis_that_it_cannot_verify(issued, tmp_path, fault):
    identity = issued.loopback if fault == "unknown authority" else issued.misnamed
    query = "" if fault == "unknown authority" else f"?ssl_ca_certs={issued.ca}"
    with Redis(tmp_path, tls=identity) as redis:
        env = {"REDIS_URL": redis.url + query, "HUB_SWEEP_SECONDS": "0.5", "HUB_REDIS_TIMEOUT": "5"}
        with Hub(tmp_path, env=env) as hub, hub.celery("worker") as worker:
            Client(hub.url, hub.first_key).with_token().chat(agent="echo")
            with hub.celery("beat") as beat:
                for process in (hub, worker, beat):
                    wait_for(lambda p=process: "certificate verify failed" in p.log, 60)
        commands = RedisClient.from_url(f"{redis.url}?ssl_cert_reqs=none").info("commandstats")
        assert not {"cmdstat_subscribe", "cmdstat_lpush", "cmdstat_ping"} & commands.keys()


@pytest.fixture(scope="module")
def tls_mysql(tmp_path_factory, issued):
    pytest.importorskip("MySQLdb")
    with MySQL(tmp_path_factory.mktemp("mysql")) as server:
        server.sql("SET GLOBAL ssl_ca = %s", [str(issued.ca)])
        server.new_database("hub")
        server.sql("CREATE USER hub REQUIRE SSL")
        server.sql("GRANT ALL ON *.* TO hub")
        yield server


def present(server, identity):
    """With no identity, the server offers no TLS."""
    files = "SET GLOBAL ssl_cert = %s, GLOBAL ssl_key = %s"
    if identity:
        server.sql(files, [str(identity.certificate), str(identity.key)])
        server.sql("ALTER INSTANCE RELOAD TLS")
    else:
        server.sql(files, ["missing.pem", "missing.key"])
        server.sql("ALTER INSTANCE RELOAD TLS NO ROLLBACK ON ERROR")


@pytest.mark.parametrize(
    ("query", "identity"),
    [
        ("ssl-mode=REQUIRED", "misnamed"),
        ("ssl-ca={ca}", "misnamed"),
        ("ssl-mode=VERIFY_CA&ssl-ca={ca}", "loopback"),
        ("ssl-mode=VERIFY_IDENTITY&ssl-ca={ca}", "loopback"),
    ],
)
def test_a_hub_runs_on_an_account_that_needs_tls(tls_mysql, issued, tmp_path, query, identity):
    present(tls_mysql, getattr(issued, identity))
    url = f"mysql://hub@127.0.0.1:{tls_mysql.port}/hub?{query.format(**vars(issued))}"
    with Hub(tmp_path, env={"DATABASE_URL": url, "HUB_SECRET_KEY": "k" * 50}) as hub:
        client = Client(hub.url, hub.manage("create_key").stdout.strip())
        assert client.chat(agent="echo")["state"] == "completed"


@pytest.mark.parametrize(
    ("query", "identity"),
    [
        ("ssl-mode=REQUIRED", "none"),
        ("ssl-ca={ca}", "none"),
        ("ssl-ca={other_ca}", "loopback"),
        ("ssl-mode=VERIFY_CA&ssl-ca={other_ca}", "loopback"),
        ("ssl-mode=VERIFY_IDENTITY&ssl-ca={ca}", "misnamed"),
    ],
)
def test_a_mysql_that_fails_the_check_stops_the_start(tls_mysql, issued, tmp_path, query, identity):
    present(tls_mysql, getattr(issued, identity, None))
    url = f"mysql://root@127.0.0.1:{tls_mysql.port}/hub?{query.format(**vars(issued))}"
    refused = Hub(tmp_path, env={"DATABASE_URL": url}).manage("migrate", check=False)
    (line,) = refused.stderr.splitlines()
    assert "TLS" in line or "SSL" in line


def test_the_original_is_imported_only_over_the_tls_that_was_asked_for(tls_mysql, issued, tmp_path):
    source = tls_mysql.new_database("original")
    for statement in Path(__file__).with_name("original.sql").read_text().split(";"):
        tls_mysql.sql(statement, database="original")
    hub = Hub(tmp_path)
    present(tls_mysql, issued.loopback)
    verified = f"{source.replace('root@', 'hub@')}?ssl-mode=VERIFY_IDENTITY&ssl-ca={issued.ca}"
    assert "Done" in hub.manage("import_original", verified).stdout
    present(tls_mysql, None)
    refused = hub.manage("import_original", f"{source}?ssl-mode=REQUIRED", check=False)
    assert "TLS is required" in refused.stderr or "SSL" in refused.stderr
