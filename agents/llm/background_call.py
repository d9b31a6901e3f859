"""A call that a background job makes to an agent's model, such as for a title."""

from agents.access import config_of
from agents.llm.failover import FailoverCall
from agents.llm.pricing import priced_targets
from agents.llm.reply import Reply
from agents.llm.targets import Target, targets_of
from agents.models import AgentInfo
from agents.prompts.prompt import Prompt
from hub.base.database import atomically
from hub.tenants.access import Caller
from hub.usage import budgets
from vendors.transport import connections
from vendors.types import Options


def call_in_background(
    caller: Caller,
    agent: AgentInfo,
    *,
    purpose: str,
    instruction: str,
    text: str,
    targets: list[Target] | None = None,
) -> str:
    """Return the model's text, or raise Refusal or VendorError. Usage is recorded either way."""
    targets = targets or priced_targets(targets_of(config_of(agent)), budgets.limits_on(caller))
    reply = Reply()
    # `reasons` is set only for a model that the catalogue knows.
    can_skip_reasoning = all(target.model.reasons for target in targets)
    # The output cap leaves room for a model that cannot turn its reasoning off.
    options = Options(max_tokens=2048, reasoning="off" if can_skip_reasoning else None)
    try:
        connections.run(FailoverCall(Prompt(text, instruction), options, reply).ask(targets))
    finally:
        atomically(reply.record_usage, caller, agent.agent_id, purpose)
    return reply.text
