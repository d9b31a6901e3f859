from django.apps import AppConfig


class SessionsConfig(AppConfig):
    name = "sessions"
    label = "hub_sessions"  # Django's login sessions have the label "sessions".
    verbose_name = "Conversations"
