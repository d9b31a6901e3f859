"""Summing a day beforehand changes no total."""

import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from hub.base.models import Installation
from hub.tenants.access import user_named
from hub.tenants.models import Tenant
from hub.usage.models import DailyUsage, UsageEntry
from hub.usage.totals import sum_ended_days

GROUPINGS = ["", "day", "user,model", "purpose,agent,day"]


@pytest.fixture(autouse=True)
def entries(client, other_tenant):
    Installation.objects.get_or_create()
    pick = random.Random(1).choice
    users = [user_named(t.pk, name) for t in Tenant.objects.all() for name in ("", "ann", "Bob")]
    return UsageEntry.objects.bulk_create(
        UsageEntry(
            tenant_id=(user := pick(users)).tenant_id,
            user=user,
            agent_id=pick("ab"),
            purpose=pick(["answer", "title"]),
            model=pick("mM"),
            input_tokens=n,
            estimated=pick([True, False]),
            **pick([{}, {"cost": n, "currency": "USD"}, {"cost": 0, "currency": "CNY"}]),
            created=timezone.now() - timedelta(pick([0, 1, 2, 5, 40]), hours=pick([0, 7])),
        )
        for n in range(400)
    )


def reports(client):
    two_days_ago = str(timezone.now().date() - timedelta(2))
    return [
        client.get("/api/v1/usage", params={"group_by": by, **period}).json()["results"]
        for by in GROUPINGS
        for period in ({"start": "2020-01-01"}, {"start": two_days_ago}, {"end": two_days_ago})
    ]


def test_the_totals_are_those_of_the_ledger(client, entries):
    before = reports(client)
    ours = [entry for entry in entries if entry.tenant_id == 1]
    assert sum(row["input_tokens"] for row in before[0]) == sum(e.input_tokens for e in ours)
    sum_ended_days()
    assert reports(client) == before
    last = DailyUsage.objects.filter(tenant=1).latest("day").day
    assert last < timezone.now().date()
    UsageEntry.objects.filter(created__date__lte=last).delete()  # to show that they are not read
    assert reports(client) == before


def test_two_sweeps_at_once_count_a_day_once(client):
    before = reports(client)

    def sweep(_):
        sum_ended_days()
        connection.close()

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(sweep, range(4)))
    assert reports(client) == before


def test_a_clock_that_is_ahead_does_not_close_today(client, monkeypatch):
    tomorrow = timezone.now() + timedelta(2)
    with monkeypatch.context() as patch:
        patch.setattr(timezone, "now", lambda: tomorrow)
        sum_ended_days()
    before = sum(row["calls"] for row in reports(client)[0])
    client.chat()
    assert sum(row["calls"] for row in reports(client)[0]) == before + 1


def test_an_erased_user_leaves_no_name_in_the_sums(client):
    sum_ended_days()
    calls = [row["calls"] for row in reports(client)[0]]
    client.delete("/api/v1/users/ann")
    after = reports(client)
    assert {row["user"] for row in after[6]} == {None, "", "Bob"}
    assert [row["calls"] for row in after[0]] == calls
