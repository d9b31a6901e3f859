import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import BaseCommand
from django.db import Error as DatabaseError
from django.db import connection
from django.utils import timezone

from agents.access import config_of
from agents.llm.background_call import call_in_background
from agents.llm.targets import Target, targets_of
from agents.models import AgentInfo
from chats.reports.statistics import figures_since
from hub import first_start
from hub.base import background, redis
from hub.base.errors import Refusal
from hub.base.models import PendingJob
from hub.tenants.access import Caller
from vendors.errors import Kind, VendorError

_REMEDIES = {
    Kind.AUTH: "Replace the key, or set the base URL of the region that it is for.",
    Kind.QUOTA: "Add credit at the vendor.",
    Kind.MODEL_NOT_FOUND: "Choose another model in admin. On Ollama, pull it.",
    Kind.RATE_LIMIT: "Wait, or add another key.",
    Kind.BAD_REQUEST: "Check the model's row in the catalogue.",
}


class CheckFailed(Exception):
    """Its message says what is wrong, and how to fix it."""


Check = tuple[str, Callable[[], object]]


class Command(BaseCommand):
    help = "Check the settings, the database, Redis, the worker and the vendors. It asks each model once."
    requires_system_checks = []

    def handle(self, **_: Any) -> None:
        checks: list[Check] = [
            ("settings", first_start.check_settings),
            ("files", first_start.check_storage),
            ("Redis", _redis),
            ("worker", _worker),
        ]
        results = [self._run(check) for check in checks]
        if not self._run((f"database {settings.HUB_DATABASE_LABEL}", _database)):
            sys.exit(1)
        checks = [
            ("character set", _character_set),
            ("packet size", _packet_size),
            ("sweeps", _sweeps),
        ]
        results += map(self._run, checks)
        if not self._run(("secret", first_start.check_secret)):
            sys.exit(1)  # Stored keys cannot be read with another secret.
        results += map(self._run, _vendors())
        sys.exit(0 if all(results) else 1)

    def _run(self, check: Check) -> bool:
        name, run = check
        try:
            remark = run()
        except (CheckFailed, ImproperlyConfigured) as problem:
            self.stdout.write(f"FAIL  {name}: {problem}")
            return False
        self.stdout.write(f"ok    {name}: {remark}" if remark else f"ok    {name}")
        return True


def _redis() -> str:
    if not settings.REDIS_URL:
        return "not used"
    if not redis.attempt(lambda client: client.set("hub:doctor", 1, ex=1)):
        raise CheckFailed("it cannot be written to. Start it, or correct REDIS_URL.")
    return ""


def _worker() -> str:
    if not settings.REDIS_URL:
        return "the server runs the tasks itself"
    if not redis.available() or not background.app.control.ping(timeout=3, limit=1):
        raise CheckFailed("none answers. Run `celery -A hub worker` with the same settings.")
    return ""


def _database() -> None:
    try:
        first_start.ensure_tables(migrate=False)
    except DatabaseError as error:
        raise CheckFailed(f"{error.args[-1]}. Start it, or correct DATABASE_URL.") from None


def _character_set() -> None:
    if connection.vendor != "mysql":
        return
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT DISTINCT table_name FROM information_schema.columns"
            " WHERE table_schema = DATABASE() AND collation_name != 'utf8mb4_bin'"
        )
        with_other_collation = {table for (table,) in cursor.fetchall()}
        wrong = with_other_collation & set(connection.introspection.django_table_names())
    if wrong:
        statements = (
            f"ALTER TABLE {table} CONVERT TO CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;"
            for table in sorted(wrong)
        )
        raise CheckFailed(f"emoji would be refused, or ids confused. Run: {' '.join(statements)}")


def _packet_size() -> None:
    if problem := first_start.packet_size_problem():
        raise CheckFailed(problem)


def _sweeps() -> None:
    if late := PendingJob.objects.filter(due__lt=timezone.now() - timedelta(minutes=15)).count():
        raise CheckFailed(
            f"{late} jobs are overdue. With Redis, run a worker and `celery -A hub beat`."
        )


def _vendors() -> Iterator[Check]:
    """Yield a check for each key with each model.

    A demo agent that was never set up or asked counts as not in use.
    """
    asked = {(tenant, agent) for _, tenant, agent in figures_since(timezone.now() - timedelta(30))}
    seen = set()
    for agent in AgentInfo.objects.filter(status=0):
        is_used = (
            agent.version > 1
            or not agent.details.endswith(" demo")
            or (agent.tenant_id, agent.agent_id) in asked
        )
        try:
            targets = targets_of(config_of(agent))
        except Refusal as refusal:
            yield f"agent {agent.agent_id}", partial(_report_missing_setup, refusal, is_used)
            continue
        for target in targets:
            for endpoint in target.endpoints:
                name = f"{target.vendor.name} / {target.model.name}"
                if endpoint.source:
                    name += f" with {endpoint.source}"
                if name not in seen and (is_used or endpoint.source):
                    seen.add(name)
                    yield name, partial(_ask, agent, replace(target, endpoints=[endpoint]))


def _report_missing_setup(refusal: Refusal, is_used: bool) -> str:
    if is_used:
        raise CheckFailed(refusal.message)
    return f"not in use. {refusal.message}"


def _ask(agent: AgentInfo, target: Target) -> None:
    caller = Caller(agent.tenant_id, agent.user_id)
    try:
        call_in_background(
            caller, agent, purpose="test", instruction="", text="Say OK.", targets=[target]
        )
    except VendorError as error:
        remedy = _REMEDIES.get(
            error.kind, f"Check that {target.endpoints[0].base_url} is right and can be reached."
        )
        raise CheckFailed(f"{error} {remedy}") from None
