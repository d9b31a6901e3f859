from django.apps import AppConfig


class SessionsConfig(AppConfig):
    name = "sessions"
    label = "hub_sessions"  # "sessions" is taken by Django's login sessions
    verbose_name = "Conversations"
