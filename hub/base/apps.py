from django.apps import AppConfig
from django.db.backends.signals import connection_created

from hub.base.mysql.tls import check_new_connection


class BaseConfig(AppConfig):
    name = "hub.base"

    def ready(self) -> None:
        connection_created.connect(check_new_connection)
