"""A call to an agent's model for the hub's own ends, such as a title. For background tasks."""

from agents.access import config_of
from agents.calling import Reply, ask
from agents.models import AgentInfo
from agents.prompt import Prompt
from agents.targets import target_for
from hub.tenants.access import Caller
from vendors import connections
from vendors.types import Options


def run_errand(
    caller: Caller, agent: AgentInfo, *, purpose: str, instruction: str, text: str
) -> str:
    """Raises Refusal or VendorError. Its usage is counted either way."""
    config, reply = config_of(agent), Reply()
    target = target_for(config.vendor, config.model)
    # Room for a model that cannot turn its reasoning off.
    options = Options(
        max_tokens=2048, reasoning="off" if target.model.reasons == "optional" else None
    )
    try:
        connections.run(
            ask(target=target, prompt=Prompt(text, instruction), options=options, reply=reply)
        )
    finally:
        reply.record_usage(caller, agent.agent_id, purpose)
    return reply.text
