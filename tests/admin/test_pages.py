import re

from django.contrib import admin as django_admin

from agents.models import AgentInfo
from chats.models import ChatHisInfo, ChatInfo
from hub.usage.models import UsageEntry
from sessions.models import SessionInfo
from tests.support.client import AdminClient, Client
from tests.support.fake_vendor import Think

SESSIONS = "/admin/hub_sessions/sessioninfo/"


def test_every_list_and_form_opens_with_its_styles(admin, client):
    client.ask()
    for model in django_admin.site._registry:
        base = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
        assert admin.get(base, params={"q": "1"}).status_code == 200
        if model is not UsageEntry and (row := model.objects.first()):
            assert admin.get(f"{base}{row.pk}/change/").status_code == 200
    files = set(re.findall(r'"(/static/[^"]+)"', admin.get("/admin/").text))
    assert {admin.get(path).status_code for path in files} == {200}


def test_a_session_reads_as_a_transcript_of_plain_text(admin, client):
    client.ask("<script>old</script>", id="c", session="s")
    client.ask("newer", id="c")
    page = admin.get(f"{SESSIONS}{SessionInfo.objects.get().pk}/change/").text

    assert "re: newer" in page
    assert "re: &lt;script&gt;old" in page
    assert "<script>old" not in page
    assert "chatgpt / test-model" in page


def test_deleting_a_session_is_soft_and_reaches_earlier_answers(admin, client):
    client.ask(id="c")
    client.ask(id="c")
    admin.submit(f"{SESSIONS}{SessionInfo.objects.get().pk}/delete/", post="yes")
    assert [model.objects.get().status for model in (SessionInfo, ChatInfo, ChatHisInfo)] == [1] * 3


def test_a_new_key_is_shown_once(admin, server_url):
    page = admin.submit("/admin/tenants/apikey/add/", tenant=1, active="on").text
    key = re.search(r"hub_[0-9a-f]{48}", page)[0]
    assert Client(server_url, key).ask().error is None
    assert key not in admin.get("/admin/tenants/apikey/").text


def test_a_chat_that_changed_while_it_was_open_is_not_overwritten(admin, client):
    client.ask("first", id="c")
    page = f"/admin/chats/chatinfo/{ChatInfo.objects.get().pk}/change/"
    opened = admin.hidden_fields(page)
    client.ask("second", id="c")
    assert (
        "has changed" in admin.post(page, data={**opened, "question": "first", "answer": "x"}).text
    )
    assert ChatInfo.objects.get().answer == "re: second"


def test_a_redaction_leaves_no_copy(admin, client, vendor):
    vendor.will(Think("hunter2"), "A")
    client.ask("it is hunter2", id="c", session="s")
    admin.submit(
        f"/admin/chats/chatinfo/{ChatInfo.objects.get().pk}/change/", question="it is X", answer="A"
    )
    assert "hunter2" not in client.get("/api/v1/sessions/s/export").text


def test_a_new_tenant_gets_the_demo_agents(admin):
    admin.submit("/admin/tenants/tenant/add/", name="acme")
    assert AgentInfo.objects.filter(tenant__name="acme").count() == 6


def test_wrong_passwords_are_throttled(server_url, client, django_user_model):
    django_user_model.objects.create_superuser("root", password="right")
    browser = AdminClient(server_url)
    tries = [("root", "wrong")] * 4 + [(" ｒoot", "wrong"), ("root", "right"), ("other", "wrong")]
    statuses = [
        browser.submit("/admin/login/", username=u, password=p).status_code for u, p in tries
    ]
    assert statuses == [200] * 5 + [429, 200]


def test_a_question_with_a_null_character_is_refused_in_words(admin, client):
    client.ask()
    page = f"/admin/chats/chatinfo/{ChatInfo.objects.get().pk}/change/"
    assert "Null characters are not allowed" in admin.submit(page, question="\0", answer="A").text
