"""In format 1 every agent was open to user tokens. Those with tools or knowledge are now closed."""

import re

import pytest

from tests.support.client import refusal
from tests.upgrade.snapshot import HERE, snapshots_in

pytestmark = [
    pytest.mark.standalone,
    pytest.mark.parametrize("hub", snapshots_in(HERE / "format_1"), indirect=True, ids=str),
]
CLOSED = [("clerk", "default"), ("librarian", "default"), ("acme-clerk", "acme")]


def test_the_migration_prints_the_agents_that_it_closed(hub):
    assert re.findall(r"Agent (\S+) of tenant (\S+) .* closed", hub.process.log) == CLOSED


def test_a_token_lists_all_agents_but_the_closed_ones(hub):
    def listed(client):
        return {agent["agent_id"] for agent in client.get("/api/v1/agents").json()["results"]}

    with hub.client().with_token("visitor") as visitor:
        assert listed(visitor) == listed(hub.client()) - {"clerk", "librarian"}


def test_a_token_can_ask_a_plain_agent(hub):
    with hub.client().with_token("visitor") as visitor:
        assert visitor.chat("Anyone there?")["answer"] == "re: Anyone there?"


def test_a_token_cannot_ask_a_closed_agent(hub):
    for agent, tenant in CLOSED:
        with hub.client(tenant).with_token("visitor") as visitor:
            assert refusal(visitor.try_chat(agent=agent)) == (404, "agent_not_found")


def test_a_token_that_names_a_closed_agent_can_ask_it(hub):
    with hub.client().with_token("visitor", agents=["clerk"]) as visitor:
        assert visitor.chat("Named in my token", "clerk")["state"] == "completed"
