from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.management import BaseCommand, CommandError, call_command
from django.db import connection, connections, transaction
from django.db.migrations.recorder import MigrationRecorder
from tqdm import tqdm

from hub import first_start
from hub.base.inserts import insert_many
from hub.base.jsonstream import batches
from hub.base.models import Installation
from hub.tenants.models import ApiKey
from sessions.models import SessionInfo


class Command(BaseCommand):
    help = "Copy a hub's whole SQLite database into the unused database of DATABASE_URL."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="such as hub-data/hub.sqlite3")

    def handle(self, *, file: Path, **_: Any) -> None:
        if not file.is_file():
            raise CommandError(f"{file} is not there.")
        source = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(file), "OPTIONS": {}}
        connections.settings["source"] = {**connection.settings_dict, **source}
        first_start.ensure_tables(migrate=True)
        if Installation.objects.exists() or ApiKey.objects.exists() or SessionInfo.objects.exists():
            raise CommandError("The database of DATABASE_URL is in use. Give an empty one.")
        migrations = [
            MigrationRecorder(each).applied_migrations().keys()
            for each in (connection, connections["source"])
        ]
        if migrations[0] != migrations[1]:
            raise CommandError(f"{file} is of another version. Run `migrate` on it first.")
        # Both databases are in a transaction, so the copy is complete or absent, and is of one
        # moment.
        with transaction.atomic(), transaction.atomic("source"):
            call_command(
                "flush", interactive=False, inhibit_post_migrate=True, reset_sequences=False
            )
            with connection.constraint_checks_disabled():
                count = sum(map(_copy, apps.get_models(include_auto_created=True)))
        self.stdout.write(f"{count} rows are copied. Keep the same secret and HUB_DATA_DIR.")


def _copy(model: Any) -> int:
    rows = model._base_manager.using("source").all()
    total = rows.count()
    with tqdm(total=total, desc=model._meta.db_table, disable=None, leave=False) as bar:
        for batch in batches(rows):
            insert_many(batch)
            bar.update(len(batch))
    if (count := model._base_manager.count()) != total:
        raise CommandError(f"{model._meta.db_table} has {count} rows, not {total}.")
    return int(count)
