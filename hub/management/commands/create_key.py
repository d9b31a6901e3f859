from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import transaction

from agents.seeds import seed_agents
from hub import first_start
from hub.base.ids import id_problem
from hub.tenants import keys
from hub.tenants.models import DEFAULT_TENANT_ID, ApiKey, Tenant


class Command(BaseCommand):
    help = "Print a new API key. A tenant that is new is created, with the demo agents."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--tenant", help="the tenant's name; the default tenant if left out")

    def handle(self, *, tenant: str | None, **_: Any) -> None:
        if tenant == "":
            raise CommandError("--tenant is empty.")
        if tenant and (problem := id_problem(tenant)):
            raise CommandError(f"--tenant {problem}.")
        first_start.ensure_tables(migrate=False)
        with transaction.atomic():
            key = keys.issue(ApiKey(tenant=_tenant_named(tenant), name="create_key"))
        self.stdout.write(key)


def _tenant_named(name: str | None) -> Tenant:
    if name is None:
        return Tenant.objects.get(pk=DEFAULT_TENANT_ID)
    tenant, created = Tenant.objects.get_or_create(name=name)
    if created:
        seed_agents(tenant)
    return tenant
