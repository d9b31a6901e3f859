import uuid

import pytest

from tests.support.processes import Hub


@pytest.fixture
def database_name():
    return f"hub_{uuid.uuid4().hex[:8]}"


@pytest.fixture
def production(mysql, database_name, redis_server, vendor, tmp_path):
    """Makes hubs, not yet started, that share one MySQL database and one Redis."""
    shared = {
        "DATABASE_URL": mysql.new_database(database_name),
        "REDIS_URL": redis_server.url,
        **vendor.environment,
    }
    return lambda *arguments, **env: Hub(tmp_path, *arguments, env={**shared, **env})


@pytest.fixture
def sql(mysql, database_name):
    return lambda statement, *values: mysql.sql(statement, values or None, database=database_name)
