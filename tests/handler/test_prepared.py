"""Django's tools for watching queries see the prepared ones."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from hub.base import prepared
from hub.base.prepared import Prepared, arg
from hub.tenants.models import Tenant

_named = Prepared(Tenant.objects.filter(name=arg("name")))


@pytest.fixture
def three_queries(db):
    def run():
        prepared.insert(tenant := Tenant(name="new"))
        prepared.update(tenant, name="renamed")
        _named.first(name="renamed")

    _named.first(name="")  # The thread now has a cursor from before anything watched.
    return run


def test_they_are_captured(three_queries):
    with CaptureQueriesContext(connection) as captured:
        three_queries()
    assert [query["sql"].split()[0] for query in captured] == ["INSERT", "UPDATE", "SELECT"]


def test_they_are_not_logged_once_the_capture_has_ended(three_queries):
    with CaptureQueriesContext(connection):
        three_queries()
    logged = len(connection.queries)
    _named.first(name="")
    assert len(connection.queries) == logged


def test_an_execute_wrapper_sees_them(three_queries):
    seen = []

    def wrapper(execute, sql, *rest):
        seen.append(sql.split()[0])
        return execute(sql, *rest)

    with connection.execute_wrapper(wrapper):
        three_queries()
    assert seen == ["INSERT", "UPDATE", "SELECT"]
