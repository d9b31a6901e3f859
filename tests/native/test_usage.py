import csv
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.utils import timezone

from agents.models import CatalogueModel
from hub.tenants.access import user_named
from hub.tenants.models import ApiKey
from hub.usage import rates
from hub.usage.models import Limit, UsageEntry
from tests.support.client import refusal
from tests.support.fake_vendor import CLOSE


@pytest.fixture(autouse=True)
def _priced(client, make_agent):
    rates._local_minutes.storage.reset()
    for name, currency in [("test-model", "USD"), ("test-yuan", "CNY")]:
        prices = {"input_price": "0.1", "output_price": "0.2", "currency": currency}
        CatalogueModel.objects.create(vendor="chatgpt", name=name, **prices)
    make_agent("yuan", model="test-yuan")


def totals(client, **query):
    return client.get("/api/v1/usage", params=query).json()["results"]


def test_costs_are_exact_and_never_mixed_or_assumed(client, other_tenant, vendor):
    for agent in ("test", "test", "test", "yuan", "5"):
        client.chat(agent=agent)
    other_tenant.chat()
    assert [(row["currency"], row["calls"], row["cost"]) for row in totals(client)] == [
        (None, 1, None),
        ("CNY", 1, "0.0000025"),
        ("USD", 3, "0.0000075"),
    ]
    cached = {"prompt_tokens": 9, "completion_tokens": 1, "cached_tokens": 4}
    vendor.will("a", {"usage": cached}, CLOSE)
    client.as_user("ann").chat()
    [ann] = [row for row in totals(client, group_by="user,model") if row["user"] == "ann"]
    assert (ann["cached_tokens"], ann["model"], ann["cost"]) == (4, "test-model", "0.0000011")
    assert totals(client, start="2020-01-01", end="2020-01-02") == []


def test_csv_cells_stay_text(client, admin):
    names = ["=1+1", "@x", "007", "1.10", "TRUE", '张,"三']
    for name in names:
        client.as_user(name).chat()
    for response in (
        client.get("/api/v1/usage?group_by=user&format=csv"),
        admin.get("/admin/usage/usageentry/?group_by=user&format=csv"),
    ):
        rows = csv.DictReader(response.content.decode("utf-8-sig").splitlines())
        assert [row["user"] for row in rows] == ["'007", "'1.10", "'=1+1", "'@x", "'TRUE", '张,"三']


@pytest.mark.parametrize("whose", ["tenant", "key", "user"])
@pytest.mark.parametrize(
    ("kind", "amount", "currency"),
    [("requests_per_minute", 2, ""), ("daily_tokens", 30, ""), ("monthly_cost", "0.000005", "USD")],
)
def test_a_limit_names_itself_and_when_it_resets(
    client, other_tenant, whose, kind, amount, currency
):
    scope = {"key": ApiKey.objects.get(tenant=1), "user": user_named(1, "ann")}
    Limit.objects.create(
        tenant_id=1,
        kind=kind,
        amount=amount,
        currency=currency,
        **{whose: scope[whose]} if whose in scope else {},
    )
    ann = client.as_user("ann")
    responses = [ann.try_chat(), ann.try_chat(), client.with_token("ann").try_chat()]

    assert [response.status_code for response in responses] == [200, 200, 429]
    assert f"{whose}'s {kind}" in responses[-1].json()["error"]["limit"]
    assert responses[-1].json()["error"]["resets_at"] > f"{timezone.now():%Y-%m-%dT%H:%M:%S}"
    assert int(responses[-1].headers["Retry-After"]) > 0
    assert client.as_user("bob").try_chat().status_code == (200 if whose == "user" else 429)
    assert other_tenant.try_chat().status_code == 200


def test_a_budget_counts_what_came_before_it_and_starts_again(client):
    client.chat()
    Limit.objects.create(tenant_id=1, kind="daily_tokens", amount=18)
    assert refusal(client.try_chat()) == (429, "limit_reached")
    UsageEntry.objects.update(created=timezone.now() - timedelta(1))
    Limit.objects.update(period=timezone.now().date() - timedelta(1), used=18)
    assert client.try_chat().status_code == 200


@pytest.mark.parametrize(
    ("kind", "amount", "admitted"), [("simultaneous_turns", 3, 3), ("daily_tokens", 100, 4)]
)
def test_fifty_at_once_overshoot_by_less_than_one_turn(
    client, vendor, make_agent, kind, amount, admitted
):
    make_agent(max_tokens=25)  # so a turn holds 30 tokens
    Limit.objects.create(tenant_id=1, kind=kind, amount=amount)
    vendor.will(go := threading.Event(), "A", times=50)
    with ThreadPoolExecutor(50) as threads:
        statuses = Counter(
            threads.map(lambda _: client.try_chat(background=True).status_code, range(50))
        )
    go.set()
    assert statuses == {202: admitted, 429: 50 - admitted}


def test_a_user_token_has_a_rate_limit_by_default(client):
    browser = client.with_token("hasty")
    assert Counter(browser.try_chat().status_code for _ in range(32)) == {200: 30, 429: 2}


def test_admin_checks_a_limit(admin, other_tenant):
    fields = {"tenant": 1, "kind": "daily_cost", "amount": 5}
    assert "needs a currency" in admin.submit("/admin/usage/limit/add/", **fields).text
    assert admin.submit("/admin/usage/limit/add/", **fields, currency="USD").status_code == 302
    assert "5 USD" in admin.get("/admin/usage/limit/").text


def test_tool_definitions_count_in_an_estimate(client, vendor):
    vendor.will("a", CLOSE)
    tool = {"type": "function", "name": "f", "description": "x" * 40_000}
    client.post("/v1/responses", json={"model": "test", "input": "Q", "tools": [tool]})
    assert UsageEntry.objects.get().input_tokens > 10_000


def test_a_user_token_cannot_raise_the_agents_cap(client, make_agent):
    make_agent(max_tokens=50)
    body = {"model": "test", "input": "Q", "max_output_tokens": 51}
    assert [
        caller.post("/v1/responses", json=body).status_code
        for caller in (client.with_token(), client)
    ] == [400, 200]


def test_a_busy_session_is_named_before_a_limit(client, vendor):
    Limit.objects.create(tenant_id=1, kind="simultaneous_turns", amount=1)
    vendor.will(go := threading.Event(), "A")
    client.try_chat(session="s", background=True)
    assert refusal(client.try_chat(session="s")) == (409, "session_busy")
    assert refusal(client.try_chat(session="t")) == (429, "limit_reached")
    go.set()


@pytest.mark.parametrize("has_token", [False, True])
def test_a_tenants_first_limit_holds_from_the_next_turn(client, has_token):
    caller = client.with_token("ann") if has_token else client
    caller.chat()
    Limit.objects.create(tenant_id=1, kind="daily_tokens", amount=1)
    assert refusal(caller.try_chat()) == (429, "limit_reached")


def test_a_running_turn_holds_a_cost_budget_of_its_currency_and_user_only(client, vendor):
    ann = client.as_user("ann")
    for currency in ("USD", "CNY"):
        fields = {"kind": "daily_cost", "amount": "0.0001", "currency": currency}
        Limit.objects.create(tenant_id=1, user=user_named(1, "ann"), **fields)
    vendor.will(go := threading.Event(), "A", times=3)
    asked = [(client, "test"), (ann, "test"), (ann, "yuan"), (ann, "test")]
    statuses = [who.try_chat(agent=agent, background=True).status_code for who, agent in asked]
    go.set()
    assert statuses == [202, 202, 202, 429]
