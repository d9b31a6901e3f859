from datetime import timedelta

from django.utils import timezone

from chats.actions.delete import apply_retention, purge_deleted
from chats.models import ChatHisInfo, ChatInfo, Run
from hub.usage.models import UsageEntry
from sessions.models import SessionInfo


def days_ago(days):
    return timezone.now() - timedelta(days=days)


def test_text_goes_thirty_days_after_a_delete_through_the_hub(history):
    for session in ("gone", "gone", "imported", "kept"):
        history.client.ask(session, session=session, id=session)
    history.post("/deleteSession", sessionId="gone")
    history.post("/deleteMessages", ids=[history.write("one round", session="kept")])
    for model in (SessionInfo, ChatInfo):
        model.objects.filter(session_id="imported").update(status=1, updated=days_ago(400))

    SessionInfo.objects.filter(session_id="imported").update(status=0)
    history.post("/deleteSession", sessionId="imported")

    for days, left in [(29, 4), (31, 2)]:
        for model in (SessionInfo, ChatInfo):
            model.objects.exclude(deleted_at=None).update(deleted_at=days_ago(days))
        purge_deleted()
        assert ChatInfo.objects.count() == left
    assert {session.session_id for session in SessionInfo.objects.all()} == {"imported", "kept"}
    assert (ChatHisInfo.objects.count(), Run.objects.count(), UsageEntry.objects.count()) == (
        0,
        2,
        4,
    )


def test_retention_is_off_until_a_tenant_sets_it(client, other_tenant, tenant):
    client.ask(session="idle")
    other_tenant.ask(session="theirs")
    SessionInfo.objects.update(updated=days_ago(100))
    client.ask(session="active")
    apply_retention()
    assert not SessionInfo.objects.filter(status=1).exists()

    tenant.retention_days = 90
    tenant.save()
    apply_retention()
    assert [chat.session_id for chat in ChatInfo.objects.filter(status=1)] == ["idle"]
