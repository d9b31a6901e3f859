from typing import Any

from django.core.management.commands import migrate

from hub import installation


class Command(migrate.Command):
    def handle(self, *args: Any, **options: Any) -> None:
        installation.refuse_the_originals_database()
        super().handle(*args, **options)
