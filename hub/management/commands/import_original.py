from argparse import ArgumentParser
from contextlib import nullcontext
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import transaction
from tqdm import tqdm

from hub import first_start
from hub.legacy_import.importer import Importer
from hub.legacy_import.source import TABLES, Source
from hub.tenants.models import DEFAULT_TENANT_ID, Tenant, User


class Command(BaseCommand):
    help = "Copy in the original AI Model Hub's MySQL database. It can be run again, and only reads that."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", help="mysql://user:password@host:3306/ai_model_hub")
        parser.add_argument("--dry-run", action="store_true", help="report, and keep nothing")
        parser.add_argument(
            "--tenant", help="an existing tenant's name; the default tenant if left out"
        )
        parser.add_argument(
            "--anonymous", action="store_true", help="give user 1's rows to the callers with no key"
        )

    def handle(
        self, *, source: str, dry_run: bool, tenant: str | None, anonymous: bool, **_: Any
    ) -> None:
        if not source.startswith("mysql://"):
            raise CommandError("The source must look like mysql://user:password@host:3306/name")
        reader = Source(source)
        first_start.ensure_tables(migrate=not dry_run)
        if tenant:
            owner = Tenant.objects.filter(name=tenant).first()
        else:
            owner = Tenant.objects.filter(pk=DEFAULT_TENANT_ID).first()
        if owner is None or (anonymous and owner.pk != DEFAULT_TENANT_ID):
            raise CommandError(
                "--tenant must name a tenant that exists; with --anonymous, the default one."
            )
        try:
            reader.open()
            if reader.query("SHOW COLUMNS FROM agent_info LIKE 'tenant_id'"):
                raise CommandError("The source is a database of this hub, not of the original.")
            with transaction.atomic() if dry_run else nullcontext():
                first_user, _created = User.objects.get_or_create(
                    tenant=owner, name="", anonymous=anonymous
                )
                importer = Importer(reader, owner, first_user)
                total = sum(
                    reader.count(table, importer.progress(table).last_id) for table in TABLES
                )
                with tqdm(total=total, unit=" rows", mininterval=1) as bar:
                    importer.run(bar.update)
                if dry_run:
                    transaction.set_rollback(True)
        except reader.error as error:
            raise CommandError(f"The source cannot be read: {error.args[-1]}") from None
        counts = [(what, count) for what, count in importer.report.items() if count]
        # The numbers of rows read come first.
        for what, count in sorted(counts, key=lambda item: "read from" not in item[0]):
            self.stdout.write(f"{count:>9}  {what}")
        self.stdout.write(
            "This was a dry run: nothing is kept." if dry_run else f"Done: {total} new rows."
        )
