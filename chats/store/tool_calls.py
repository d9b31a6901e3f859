"""Tool calls across chats: one by its key, or a list such as those that wait for approval."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet

from chats.models import CallState, ChatInfo, Part, Run
from chats.parts import CallRecord, records_in
from chats.store.parts import chain_of, joined, read_parts
from hub.base.errors import not_found
from hub.tenants.access import Caller


@dataclass(frozen=True, slots=True)
class StoredCall:
    record: CallRecord
    chat: ChatInfo
    run: Run
    created: datetime


def all_calls() -> QuerySet[Part]:
    """Return the calls of the agents' own tools, in chats that are not deleted."""
    return Part.objects.filter(key__isnull=False, chat__status=0).exclude(state=CallState.PENDING)


def calls_of(caller: Caller) -> QuerySet[Part]:
    """Return the calls of the whole tenant for a key, and only its own calls for a stranger."""
    calls = all_calls().filter(tenant_id=caller.tenant_id)
    return calls.filter(chat__user=caller.user_id) if caller.is_stranger else calls


def access_call(caller: Caller, key: str) -> StoredCall:
    # MySQL ignores spaces at the end when it compares.
    rows = [row for row in calls_of(caller).filter(key=key).defer("data") if row.key == key]
    for found in stored_calls(rows):
        # A key that acts as one user does not speak for another, though it does for the staff.
        if caller.user_name in ("", found.chat.user.name) or found.record.call.approval == "staff":
            return found
    raise not_found("tool_call")


def stored_calls(rows: Sequence[Part]) -> list[StoredCall]:
    """Load the calls with their decisions and results.

    A call whose chat was erased meanwhile is left out.
    """
    runs = Run.objects.only("agent_id", "part_count", "earlier_runs", "chat_ref").in_bulk(
        {row.run_id for row in rows}
    )
    chats = (
        ChatInfo.objects.select_related("user")
        .only("chat_id", "session_id", "session_ref", "tenant_id", "user__name")
        .in_bulk({row.chat_id for row in rows})
    )
    # These are not cut at `part_count`, which was read earlier: a call's state would then be newer
    # than its decision and its result.
    run_ids = {run_id for run in runs.values() for run_id in chain_of(run)}
    by_run = read_parts(Part.objects.filter(run__in=run_ids))
    records = {
        record.call.key: record
        for run in runs.values()
        for record in records_in(joined(by_run, chain_of(run)))
    }
    return [
        StoredCall(records[row.key], chats[row.chat_id], runs[row.run_id], row.created)
        for row in rows
        if row.key in records and row.chat_id in chats
    ]
