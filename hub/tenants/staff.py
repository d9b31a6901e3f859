"""Staff who use the chat page with their admin login."""

from importlib import import_module

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.models import AnonymousUser
from django.contrib.auth.models import User as Login
from django.http import HttpRequest

from hub.base.ids import ID_LENGTH
from hub.tenants.keys import digest


def may_chat(login: Login | AnonymousUser) -> bool:
    return login.is_staff and login.has_perm("tenants.use_chat_page")


def hub_user_name(login: Login | AnonymousUser) -> str:
    """Return the name of this login's user in the default tenant. Each login has its own."""
    username = login.get_username()
    name = f"admin:{username}"
    if len(name) <= ID_LENGTH:
        return name
    # The prefix differs, so that no shorter login name can spell out this one.
    return f"admin#{username[:40]}#{digest(username)}"


def login_of(session_key: str) -> Login | AnonymousUser:
    """Return the login that admin would see in a request with this session's cookie.

    That is no one after a logout, an expiry, a deactivation, a deletion or a change of password.
    """
    request = HttpRequest()
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(session_key)
    return auth.get_user(request)
