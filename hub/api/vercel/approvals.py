"""The assistant's message, posted back. Only its decisions count: a stranger can write the rest."""

from agents.access import access_agent
from chats.access import access_chat
from chats.actions.decide_call import decide_call
from chats.models import CallState, ChatInfo
from chats.parts import Call
from chats.runtime.turns import TurnHandle
from chats.store.outcome import Outcome, latest_outcome, outcome_of_run
from chats.store.tool_calls import access_call
from hub.api.vercel.bodies import UIApproval, UIMessage, UIRequest
from hub.api.vercel.chunks import ANSWER_SUFFIX
from hub.base.errors import Refusal, invalid, not_found
from hub.tenants.access import Caller


def decide_and_follow(caller: Caller, agent_id: str, body: UIRequest) -> TurnHandle:
    """A message with no decisions only follows its turn, as when that waits for the staff."""
    message = body.message
    if not any(part.awaits_output for part in message.parts):
        raise invalid("messages", "must end with a user's message, or an answer that waits")
    access_agent(caller, agent_id)
    chat = access_chat(caller, message.id.removesuffix(ANSWER_SUFFIX))
    if chat.session_id != body.id:
        raise not_found("chat")
    if not (decisions := _decisions_in(message)):
        return TurnHandle(latest_outcome(chat))
    # The page may show an earlier answer than the chat's latest, so the call says which is meant.
    run_id = access_call(caller, next(iter(decisions))).run.pk
    for call in _calls_to_decide(_outcome(chat, run_id), decisions):
        decision = decisions[call.key]
        decide_call(caller, call.key, approve=bool(decision.approved), reason=decision.reason or "")
    return TurnHandle(_outcome(chat, run_id))


def _decisions_in(message: UIMessage) -> dict[str, UIApproval]:
    """Return the message's decisions, by their calls' keys."""
    decisions = {}
    for part in message.parts:
        if part.state == "approval-responded":
            if part.approval is None or part.approval.approved is None:
                raise invalid("messages", "a decision needs approval.id and approval.approved")
            decisions[part.approval.id] = part.approval
    return decisions


def _calls_to_decide(outcome: Outcome, decisions: dict[str, UIApproval]) -> list[Call]:
    """Return the calls to decide.

    Those that no longer wait come first, so that a page which is out of date is refused before it
    decides anything.
    """
    calls = [part for part in outcome.parts if isinstance(part, Call) and part.key in decisions]
    if len(calls) < len(decisions):
        raise not_found("tool_call")
    # A key is refused too: a server that passes its users' posts on would make them all staff.
    if any(call.approval == "staff" for call in calls):
        message = "The staff decide this call, with a key, at /api/v1/tool-calls/KEY/decision."
        raise Refusal(403, "key_required", message)
    return sorted(calls, key=lambda call: call.state == CallState.WAITING)


def _outcome(chat: ChatInfo, run_id: str) -> Outcome:
    outcome = outcome_of_run(run_id)
    if outcome is None or outcome.chat.pk != chat.pk:
        raise not_found("tool_call")
    return outcome
