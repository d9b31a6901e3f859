import re

from standardwebhooks import Webhook

from hub.base.models import PendingJob
from tests.support.receiver import http_server


def test_signed_retried_and_only_for_background_turns(admin, client, other_tenant, queued):
    received, statuses = [], [200, 302, 500]

    def respond(path, headers, body):
        received.append((body, headers))
        return statuses.pop(), {"Location": "/elsewhere"}, b""

    with http_server(respond) as url:
        page = "/admin/tenants/tenant/1/change/"
        secret = re.search(
            r"whsec_[^<]+", admin.submit(page, name="default", webhook_url=url).text
        )[0]
        assert secret not in admin.get(page).text
        ann = client.as_user("ann")
        ann.chat()
        other_tenant.events(other_tenant.begin())
        ann.events(ann.begin("你好"))
        for _ in range(5):
            queued.run_overdue()

    events = [Webhook(secret).verify(*delivery) for delivery in received]
    assert [(e["type"], e["user"], e["data"]["answer"]) for e in events] == [
        ("chat.completed", "ann", "re: 你好")
    ] * 3
    assert len({headers["webhook-id"] for _, headers in received}) == 1
    assert not PendingJob.objects.exists()
