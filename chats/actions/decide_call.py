"""Approve or deny a tool call that waits. Its turn goes on once none of its calls does."""

from datetime import timedelta
from functools import partial

from django.db import transaction
from django.utils import timezone

from agents.access import access_agent
from chats.models import NO_WORKER, CallState, ChatInfo, Part, State
from chats.parts import Decision
from chats.pipeline import quotas, take_up
from chats.pipeline.limits import check_turns_at_once, count_request
from chats.runtime.runner import runner
from chats.runtime.turns import resume_turn
from chats.store import storage_quota
from chats.store.parts import add_parts
from chats.store.tool_calls import StoredCall, access_call
from hub.base import background
from hub.base.database import atomically, update_row
from hub.base.errors import Refusal, invalid
from hub.base.ids import new_revision
from hub.tenants.access import Caller

MAX_WAIT = timedelta(days=7)
MAX_REASON_CHARS = 1000


def decide_call(caller: Caller, key: str, *, approve: bool, reason: str = "") -> StoredCall:
    """The first decision stands: the same one again changes nothing, and the opposite is refused."""
    if len(reason) > MAX_REASON_CHARS:
        raise invalid("reason", f"may be {MAX_REASON_CHARS} characters at most")
    stored = access_call(caller, key)
    call = stored.record.call
    if caller.is_stranger:
        _check_stranger(caller, stored, reason)
    if call.approval and call.state == CallState.WAITING:
        decider = "the user" if caller.is_stranger else f"API key {caller.key_id}"
        decision = Decision(
            key=key, approved=approve, by=call.approval, reason=reason, decider=decider
        )
        record_decision(stored.run.pk, decision)
        stored = access_call(caller, key)
    if stored.record.decision is None or stored.record.decision.approved != approve:
        raise _too_late(stored)
    return stored


def record_decision(run_id: str, decision: Decision) -> bool:
    """Return False if the call no longer waits. Whoever calls this has checked who may decide."""
    is_recorded, was_last = atomically(_record, run_id, decision)
    if was_last:
        transaction.on_commit(partial(resume_turn, run_id))
    return is_recorded


@background.app.task(name="deny_overdue_calls")
def deny_overdue_calls() -> None:
    overdue = Part.objects.filter(state=CallState.WAITING, created__lte=timezone.now() - MAX_WAIT)
    for run_id, key in overdue.values_list("run_id", "key")[:1000]:
        record_decision(run_id, Decision(key=key or "", approved=False, by="timeout"))


def _record(run_id: str, decision: Decision) -> tuple[bool, bool]:
    """Returns whether it was recorded, and whether it was the last that the turn waited for."""
    locked = take_up.lock_active(run_id)
    if locked is None or (run := locked[1]).state != State.WAITING:
        return False, False
    if run.stop_requested:  # The stop itself may have failed after it set this.
        take_up.stop_if_idle(run_id)
        return False, False
    waiting = Part.objects.filter(run=run, state=CallState.WAITING)
    state = CallState.QUEUED if decision.approved else CallState.DENIED
    if not waiting.filter(key=decision.key).update(state=state):
        return False, False
    add_parts(run, [decision], first_position=run.part_count)
    update_row(run, part_count=run.part_count + 1, revision=new_revision())
    if waiting.exists():
        return True, False
    update_row(run, state=State.RUNNING, worker=NO_WORKER, restarts=0, resumed=timezone.now())
    ChatInfo.objects.filter(pk=run.chat_ref_id, run=run).update(state=State.RUNNING)
    return True, True


def _check_stranger(caller: Caller, stored: StoredCall, reason: str) -> None:
    """A decision sets a turn running again, so it counts against the limits as a question does."""
    call = stored.record.call
    if call.approval == "staff":
        message = "This call needs the staff's approval, which a user token cannot give or refuse."
        raise Refusal(403, "key_required", message)
    if call.state == CallState.WAITING:
        access_agent(caller, stored.run.agent_id)
        quotas.check_room_to_resume(caller, runner.running_turns())
        check_turns_at_once(caller, count_request(caller))
        storage_quota.pay_for(caller, stored.chat, reason)


def _too_late(stored: StoredCall) -> Refusal:
    call, decision = stored.record.call, stored.record.decision
    if decision:
        message = f"This call has been {'approved' if decision.approved else 'denied'} already."
        return Refusal(409, "already_decided", message, state=call.state)
    why = "its turn was stopped" if call.approval else "it needs no approval"
    return Refusal(409, "not_waiting", f"This call is not waiting: {why}.", state=call.state)
