"""What each commit of a turn books: its vendor calls in the ledger, and a stranger's storage."""

from collections.abc import Sequence
from typing import Any

from agents.llm.reply import estimated_usage
from agents.llm.targets import model_named
from chats.models import ChatInfo, Run
from chats.parts import AnswerPart, reasoning_of, text_of
from chats.reports import receipts
from chats.store import storage_quota
from chats.store.parts import encode
from chats.turn import Turn, TurnRequest
from hub.tenants.access import Caller
from hub.usage import ledger
from hub.usage.models import UsageEntry


def book_attempts(turn: Turn, run: Run) -> dict[str, Any]:
    """Book the attempts since the last commit, and return the run's columns that change."""
    reply, caller = turn.reply, turn.request.caller
    entries = reply.record_usage(
        caller, run.agent_id, "answer", limits=turn.limits, first_attempt=turn.progress.attempts
    )
    columns = _add_usage(run, entries) | {"facts": receipts.facts_of(turn)}
    if run.first_token_ms is None and reply.first_text_at:
        columns["first_token_ms"] = turn.ms_until(reply.first_text_at)
    if reply.last:
        columns |= {"vendor": reply.last.vendor, "model": reply.last.call.model.name}
    if turn.sources and turn.request.delivery.store:
        columns["sources"] = turn.sources
    return columns


def book_estimate(run: Run, output: Sequence[AnswerPart]) -> dict[str, Any]:
    """Book the vendor call that a dead process had open, and return the run's columns that change."""
    if not run.estimated_input:
        return {}
    entry = ledger.record(
        caller=Caller(run.tenant_id, run.user_id, key_id=run.key_id),
        agent_id=run.agent_id,
        purpose="answer",
        vendor=run.vendor,
        model=model_named(run.vendor, run.model),
        usage=estimated_usage(run.estimated_input, text_of(output), reasoning_of(output)),
    )
    return _add_usage(run, [entry]) | {"estimated_input": 0}


def charge_storage(request: TurnRequest, chat: ChatInfo, run: Run, *added: object) -> None:
    """Charge a stranger for what a commit adds. The run's first one also pays for the question."""
    if not request.caller.is_stranger:
        return
    size = len(encode(added))
    if run.facts is None:
        asked = (
            request.question,
            chat.inputs,
            run.protocol_data,
            request.supplied.tool_results,
            run.earlier_runs,
        )
        size += storage_quota.size_of(asked if request.delivery.store else None)
    storage_quota.charge(request.caller, chat, size)


def _add_usage(run: Run, entries: Sequence[UsageEntry]) -> dict[str, Any]:
    """Set the run's usage in memory, and return the columns that change."""
    for entry in entries:
        if so_far := run.total_usage:
            run.earlier_usage = so_far.amounts()
        run.usage = entry
    columns = {"usage_id": run.usage_id} if entries else {}
    return columns | {"earlier_usage": run.earlier_usage} if run.earlier_usage else columns
