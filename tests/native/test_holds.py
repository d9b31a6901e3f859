"""What running turns hold of a budget, and the tokens that a stranger has for a day."""

import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from agents.models import CatalogueModel
from chats.models import Run
from chats.pipeline.budget_holds import MAX_HELD_OUTPUT_TOKENS
from hub.tenants.access import user_named
from hub.usage import rates
from hub.usage.models import Limit
from tests.support.client import Client, refusal

PROMPT = 5  # The tokens of the question "Q".


@pytest.fixture(autouse=True)
def _fresh_counters(client):
    counters = [rates._local_minutes.storage, rates._local_days.storage]
    for storage in counters:
        storage.reset()
    yield
    for storage in counters:
        storage.reset()


@pytest.fixture
def slow_vendor(vendor):
    vendor.will(go := threading.Event(), "A", times=50)
    yield
    go.set()


def catalogue(name="test-model", **fields):
    CatalogueModel.objects.create(vendor="chatgpt", name=name, **fields)


def token_budget(amount=5_000_000, **owner):
    Limit.objects.create(tenant_id=1, kind="daily_tokens", amount=amount, **owner)


@pytest.mark.parametrize(
    ("model", "cap", "held"),
    [
        ({"max_output_tokens": 1000}, 10_000_000, PROMPT + 1000),
        ({"max_output_tokens": 1000}, None, PROMPT + 1000),
        ({"context_window": 2000}, 10_000_000, 2000),
        ({"extra_parameters": {"max_completion_tokens": 9000}}, None, PROMPT + 9000),
        ({}, None, PROMPT + 4096),
        ({}, 10_000_000, PROMPT + MAX_HELD_OUTPUT_TOKENS),
    ],
)
def test_the_hold_is_what_the_model_can_use(client, model, cap, held):
    catalogue(**model)
    token_budget()
    client.post("/v1/responses", json={"model": "test", "input": "Q", "max_output_tokens": cap})
    assert Run.objects.get().reserved_tokens == held


def test_rounds_that_do_not_fit_the_window_are_not_held(client):
    catalogue(context_window=500, max_output_tokens=100)
    for _ in range(3):
        client.chat("x" * 1000, session="s")
    token_budget()
    assert Run.objects.get(pk=client.chat(session="s")["id"]).reserved_tokens <= 500


def test_the_hold_covers_the_dearest_model_that_may_answer(client, make_agent):
    prices = {"currency": "USD", "input_price": 0}
    catalogue(max_output_tokens=100, output_price=1, **prices)
    catalogue("test-dear", max_output_tokens=200, output_price=3, **prices)
    make_agent(fallbacks=[{"vendor": "chatgpt", "model": "test-dear"}])
    token_budget()
    client.chat()
    run = Run.objects.get()
    assert (run.reserved_tokens, run.reserved_cost) == (PROMPT + 200, 600 * 10**6)


def test_an_agents_huge_cap_gets_nobody_refused(client, make_agent, slow_vendor):
    make_agent(max_tokens=10_000_000)
    token_budget()
    asked = [client.as_user(f"user{n}").try_chat(background=True) for n in range(20)]
    assert {response.status_code for response in asked} == {202}


@pytest.mark.parametrize("kind", ["daily_tokens", "daily_cost"])
def test_one_users_holds_leave_room_for_others(client, make_agent, slow_vendor, kind):
    make_agent(max_tokens=100 - PROMPT)
    catalogue(currency="USD", input_price=10**6, output_price=10**6)
    currency = "USD" if kind == "daily_cost" else ""
    Limit.objects.create(tenant_id=1, kind=kind, amount=600, currency=currency)
    ann = client.with_token("ann")
    statuses = [ann.try_chat(background=True).status_code for _ in range(6)]
    assert statuses == [202, 202, 202, 429, 429, 429]
    assert client.with_token("bob").try_chat(background=True).status_code == 202


def test_a_user_may_hold_all_of_their_own_budget(client, make_agent, slow_vendor):
    make_agent(max_tokens=100 - PROMPT)
    token_budget(300, user=user_named(1, "ann"))
    ann = client.with_token("ann")
    assert [ann.try_chat(background=True).status_code for _ in range(4)] == [202, 202, 202, 429]


class TestDailyTokens:
    @pytest.fixture(autouse=True)
    def _two_turns_a_day(self, settings):
        settings.HUB_TOKEN_DAILY_TOKENS = 36

    def statuses(self, caller):
        return [caller.try_chat().status_code for _ in range(3)]

    def test_a_stranger_is_refused_until_midnight_and_told_the_setting(self, client):
        assert self.statuses(client.with_token("ann")) == [200, 200, 429]
        response = client.with_token("ann").try_chat()
        assert refusal(response) == (429, "limit_reached")
        error, tomorrow = response.json()["error"], timezone.now().date() + timedelta(1)
        assert "HUB_TOKEN_DAILY_TOKENS" in error["limit"]
        assert error["resets_at"] == f"{tomorrow}T00:00:00Z"

    def test_other_users_and_keys_are_not_refused(self, client):
        self.statuses(client.with_token("ann"))
        assert client.with_token("bob").try_chat().status_code == 200
        assert self.statuses(client.as_user("ann")) == [200, 200, 200]

    def test_the_next_day_starts_afresh(self, client, monkeypatch):
        self.statuses(ann := client.with_token("ann"))
        tomorrow = timezone.now() + timedelta(1)
        monkeypatch.setattr(timezone, "now", lambda: tomorrow)
        assert ann.try_chat().status_code == 200

    def test_the_users_own_budget_replaces_it(self, client):
        token_budget(user=user_named(1, "ann"))
        assert self.statuses(client.with_token("ann")) == [200, 200, 200]

    def test_the_tenants_budget_does_not_replace_it(self, client):
        token_budget()
        assert self.statuses(client.with_token("ann")) == [200, 200, 429]

    def test_an_anonymous_address_has_it_too(self, client, settings):
        settings.HUB_ALLOW_ANONYMOUS = True
        anonymous = Client(client.base_url)
        assert [anonymous.try_ask().status_code for _ in range(3)] == [200, 200, 429]

    def test_it_is_shared_through_redis(self, client, cache):
        assert self.statuses(client.with_token("ann")) == [200, 200, 429]
        assert [cache.get(key) for key in cache.keys("*tokens:user*")] == [b"36"]


def test_the_default_rate_names_its_setting(client, settings):
    settings.HUB_TOKEN_TURNS_PER_MINUTE = 1
    ann = client.with_token("ann")
    ann.chat()
    assert "HUB_TOKEN_TURNS_PER_MINUTE" in ann.try_chat().json()["error"]["limit"]
