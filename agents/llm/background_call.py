"""A call to an agent's model for the hub's own ends, such as a title. For background tasks."""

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
    """Raises Refusal or VendorError. Its usage is counted either way."""
    targets = targets or priced_targets(targets_of(config_of(agent)), budgets.limits_on(caller))
    reply = Reply()
    can_skip_reasoning = all(target.model.reasons for target in targets)  # known to the catalogue
    # Room for a model that cannot turn its reasoning off.
    options = Options(max_tokens=2048, reasoning="off" if can_skip_reasoning else None)
    try:
        connections.run(FailoverCall(Prompt(text, instruction), options, reply).ask(targets))
    finally:
        atomically(reply.record_usage, caller, agent.agent_id, purpose)
    return reply.text
