from hub.base import prepared
from hub.tenants.access import Caller
from hub.usage.models import UsageEntry
from vendors.types import Usage


def record(
    *, caller: Caller, agent_id: str, purpose: str, vendor: str, model: str, usage: Usage
) -> UsageEntry:
    entry = UsageEntry(
        tenant_id=caller.tenant_id,
        user_id=caller.user_id,
        key_id=caller.key_id,
        agent_id=agent_id,
        purpose=purpose,
        vendor=vendor,
        model=model,
        input_tokens=usage.input,
        cached_tokens=usage.cached,
        output_tokens=usage.output,
        reasoning_tokens=usage.reasoning,
        estimated=usage.estimated,
    )
    prepared.insert(entry)
    return entry
