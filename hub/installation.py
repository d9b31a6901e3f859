"""Make the database ready for a server: its tables, and on the first start its contents."""

import secrets
from dataclasses import dataclass

from django.contrib.auth.models import User as AdminUser
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from agents import seeds
from hub.base.models import Installation
from hub.base.secrets import fingerprint
from hub.tenants import keys
from hub.tenants.models import DEFAULT_TENANT_ID, ApiKey, Tenant

ADMIN_NAME = "admin"


@dataclass(frozen=True)
class FirstStart:
    api_key: str
    admin_password: str | None  # none if an admin had been made already


def ensure_tables(*, migrate: bool) -> None:
    executor = MigrationExecutor(connection)
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return
    if not migrate:
        raise ImproperlyConfigured("the database's tables are missing or old: run `migrate` first.")
    call_command("migrate", verbosity=0, interactive=False)


def install_once() -> FirstStart | None:
    if installation := Installation.objects.first():
        if installation.secret_fingerprint != fingerprint():
            raise ImproperlyConfigured(
                "this database was set up with another secret. Give every host the same "
                "HUB_SECRET_KEY; a generated one is in the first host's HUB_DATA_DIR/secret_key."
            )
        return None
    try:
        with transaction.atomic():
            Installation.objects.create(pk=1, secret_fingerprint=fingerprint())
            return _seed()
    except IntegrityError:
        if not Installation.objects.exists():
            raise
        return install_once()  # another host was first


def _seed() -> FirstStart:
    tenant = Tenant.objects.get(pk=DEFAULT_TENANT_ID)
    seeds.seed_agents(tenant)
    seeds.seed_catalogue()
    password = None
    if not AdminUser.objects.filter(is_superuser=True).exists():
        password = secrets.token_hex(10)
        AdminUser.objects.create_superuser(ADMIN_NAME, password=password)
    return FirstStart(keys.issue(ApiKey(tenant=tenant, name="first start")), password)
