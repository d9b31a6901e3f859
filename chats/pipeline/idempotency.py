"""The same Idempotency-Key gives the same turn."""

import hashlib

import msgspec

from chats.models import Run
from chats.store.outcome import Outcome, outcome_of_run
from chats.turn import TurnRequest
from hub.base.errors import Refusal, not_found
from hub.base.prepared import Prepared, arg

_with_key = Prepared(
    Run.objects.filter(idempotency_key=arg("key")).values_list("id", "request_digest")
)


def marks(request: TurnRequest) -> dict[str, str]:
    """The columns by which a run is known again. A key is its user's own."""
    if not request.idempotency_key:
        return {}
    return {
        "idempotency_key": _digest([request.caller.user_id, request.idempotency_key]),
        "request_digest": _digest(request.what_was_asked),
    }


def earlier_turn(request: TurnRequest) -> Outcome | None:
    mine = marks(request)
    if not mine or not (found := _with_key.first(key=mine["idempotency_key"])):
        return None
    run_id, digest = found
    if digest != mine["request_digest"]:
        message = "This Idempotency-Key was used for a different request."
        raise Refusal(422, "idempotency_key_reused", message)
    outcome = outcome_of_run(run_id)
    if not request.store:
        raise Refusal(422, "answer_not_stored", "This request was answered once, with store off.")
    if outcome is None or outcome.chat.status:
        raise not_found("chat")
    return outcome


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()
