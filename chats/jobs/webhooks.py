"""Tell a tenant that a background turn has ended, or that a tool call waits for approval.

Messages are signed by the Standard Webhooks scheme.
"""

from collections.abc import Sequence
from typing import Any

import httpx
import msgspec
from django.utils import timezone
from standardwebhooks import Webhook

from chats.models import CallState, Run
from chats.parts import Call, records_in
from chats.schemas import outcome_json, tool_use_json
from chats.store.outcome import Outcome, outcome_of_run
from hub.base import secrets
from hub.base.jobs import TryAgain, job
from hub.tenants.models import Tenant

_HOUR = 3600
_WAITS = (2, 10, 60, 300, _HOUR / 2, 2 * _HOUR, 5 * _HOUR, 10 * _HOUR)


def announce_ending(run: Run) -> None:
    if _has_webhook(run):
        deliver_ending.schedule(run.pk)


def announce_waiting(run: Run, calls: Sequence[Call]) -> None:
    if _has_webhook(run):
        for call in calls:
            deliver_waiting.schedule(run.pk, call.key)


@job("deliver_webhook", waits=_WAITS)
def deliver_ending(run_id: str) -> None:
    if outcome := outcome_of_run(run_id):
        _post(outcome, f"msg_{run_id}", type=f"chat.{outcome.state}", timestamp=outcome.run.ended)


@job("deliver_waiting_webhook", waits=_WAITS)
def deliver_waiting(run_id: str, key: str) -> None:
    """Announce a call that waits for approval, unless it has been decided meanwhile."""
    if (outcome := outcome_of_run(run_id)) is None:
        return
    for record in records_in(outcome.parts):
        if record.call.key == key and record.call.state == CallState.WAITING:
            call = tool_use_json(record).model_dump()
            _post(
                outcome, f"msg_{key}", type="chat.waiting", timestamp=timezone.now(), tool_call=call
            )


def _has_webhook(run: Run) -> bool:
    return Tenant.objects.filter(pk=run.tenant_id).exclude(webhook_url="").exists()


def _post(outcome: Outcome, message_id: str, **event: Any) -> None:
    if outcome.chat.status:
        return
    tenant = outcome.chat.tenant
    if not tenant.webhook_url:
        return
    event |= {"user": outcome.chat.user.name, "data": outcome_json(outcome).model_dump()}
    body = msgspec.json.encode(event).decode()
    now = timezone.now()
    signer = Webhook(secrets.decrypt(tenant.encrypted_webhook_secret))
    headers = {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": signer.sign(message_id, now, body),
    }
    try:
        with httpx.stream(
            "POST", tenant.webhook_url, content=body, headers=headers, timeout=15
        ) as response:
            if not response.is_success:
                raise TryAgain(f"the webhook of {tenant} answered {response.status_code}")
    except httpx.HTTPError as error:
        raise TryAgain(f"the webhook of {tenant} failed: {type(error).__name__}") from error
