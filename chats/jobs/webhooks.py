"""Tell a tenant that a background turn has ended, signed by the Standard Webhooks scheme."""

import httpx
import msgspec
from django.utils import timezone
from standardwebhooks import Webhook

from chats.models import ChatInfo, Run
from chats.schemas import outcome_json
from chats.store.outcome import outcome_of_run
from hub.base import secrets
from hub.base.jobs import TryAgain, job
from hub.tenants.models import Tenant

_HOUR = 3600


def announce(chat: ChatInfo, run: Run) -> None:
    if Tenant.objects.filter(pk=chat.tenant_id).exclude(webhook_url="").exists():
        deliver.schedule(run.pk)


@job("deliver_webhook", waits=(2, 10, 60, 300, _HOUR / 2, 2 * _HOUR, 5 * _HOUR, 10 * _HOUR))
def deliver(run_id: str) -> None:
    outcome = outcome_of_run(run_id)
    if outcome is None or outcome.chat.status or not (tenant := outcome.chat.tenant).webhook_url:
        return
    event = {
        "type": f"chat.{outcome.state}",
        "timestamp": outcome.run.ended,
        "user": outcome.chat.user.name,
        "data": outcome_json(outcome).model_dump(),
    }
    body, message_id, now = msgspec.json.encode(event).decode(), f"msg_{run_id}", timezone.now()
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
