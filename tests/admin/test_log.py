"""Admin keeps no copy of a user's text or name, so erasure has none to miss."""

import secrets
from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.admin.models import CHANGE, DELETION, LogEntry
from django.contrib.auth.models import User as AdminUser
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session as Login

from chats.actions.delete import purge_deleted
from chats.models import ChatInfo
from hub.tenants.models import Tenant, User
from sessions.models import SessionInfo

SESSIONS = "/admin/hub_sessions/sessioninfo"
migration = import_module("hub.base.migrations.0003_scrub_admin_log")


@pytest.fixture
def session(client):
    client.as_user("private-name").chat("private-question", session="private-session")
    ChatInfo.objects.update(chat_id="private-chat")
    return SessionInfo.objects.get()


def logged():
    return list(LogEntry.objects.order_by("pk").values_list("object_repr", flat=True))


def test_a_session_deleted_and_purged_before_the_erasure_leaves_no_title(
    client, admin, session, settings
):
    settings.HUB_PURGE_AFTER_DAYS = 0
    admin.submit(f"{SESSIONS}/{session.pk}/delete/", post="yes")
    purge_deleted()
    assert not SessionInfo.objects.exists()
    client.delete("/api/v1/users/private-name").raise_for_status()

    assert "private" not in str([list(model._base_manager.values()) for model in apps.get_models()])
    assert LogEntry.objects.get().action_flag == DELETION


def test_edits_are_logged_by_number(admin, session):
    chat = ChatInfo.objects.get()
    admin.submit(f"{SESSIONS}/{session.pk}/change/", session_name="private-title")
    admin.submit(f"/admin/chats/chatinfo/{chat.pk}/change/", question="Q", answer="A")
    admin.submit(f"/admin/tenants/user/{session.user_id}/change/")

    assert logged() == [f"session {session.pk}", f"chat {chat.pk}", f"user {session.user_id}"]
    assert "Changed Name." in admin.get(f"{SESSIONS}/{session.pk}/history/").text


def test_a_bulk_delete_is_logged_by_number(admin, session):
    admin.submit(f"{SESSIONS}/", action="delete_selected", _selected_action=session.pk, post="yes")
    assert logged() == [f"session {session.pk}"]


def test_a_notice_that_quotes_a_long_title_is_not_stored_with_the_login(admin, session):
    admin.submit(f"{SESSIONS}/{session.pk}/change/", session_name=secrets.token_urlsafe(2900))
    assert "_messages" not in Login.objects.get().get_decoded()


def test_the_migration_scrubs_only_the_entries_about_users(admin, session):
    chat, user = ChatInfo.objects.get(), User.objects.get(name="private-name")
    for row in (session, chat, user, Tenant.objects.get()):
        LogEntry.objects.log_actions(AdminUser.objects.get().pk, [row], CHANGE)
    migration.scrub_log(apps, None)
    assert logged() == [f"session {session.pk}", f"chat {chat.pk}", f"user {user.pk}", "default"]


def test_the_migration_drops_unread_notices_and_keeps_the_login(admin):
    login = SessionStore(Login.objects.get().pk)
    login["_messages"] = "private-title"
    login.save()
    migration.scrub_unread_notices(apps, None)
    assert "_messages" not in Login.objects.get().get_decoded()
    assert admin.get("/admin/").status_code == 200
