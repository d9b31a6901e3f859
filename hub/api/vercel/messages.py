"""A stored session as UI messages, the same as the SDK built them from its streams."""

from collections.abc import Iterable, Iterator

from chats.models import Run, State
from chats.parts import records_in
from chats.pipeline import stored_request
from chats.store import queries
from chats.store.outcome import Outcome, outcome_of_run, outcomes_of
from hub.api.vercel.chunks import AnswerChunks, Json, answer_id, metadata_of, tool_call_id
from hub.api.vercel.files import NO_TEXT, Inputs, file_parts, stored_files
from sessions.models import SessionInfo


def active_outcome(session: SessionInfo) -> Outcome | None:
    """Return the outcome of the turn that runs or waits in the main thread, in whichever chat."""
    holder = Run.objects.filter(claim=f"{session.pk}:").values_list("pk", flat=True).first()
    outcome = outcome_of_run(holder) if holder else None
    return outcome if outcome and not outcome.chat.status else None


def messages_of(session: SessionInfo, files_url: str) -> Iterator[Json]:
    """Yield the messages up to the turn that runs or waits, as on the page that began it.

    That matters for an edit or a regenerate, since the SDK resumes and approves only at the end.
    """
    active = active_outcome(session)
    last_pk = active.chat.pk - 1 if active else queries.END
    for batch in queries.chats_in_order(session, up_to=last_pk):
        yield from _messages(outcomes_of([chat for chat in batch if not chat.node_id]), files_url)
    if active:
        yield from _messages([active], files_url)


def _messages(outcomes: list[Outcome], files_url: str) -> Iterator[Json]:
    all_inputs = [_inputs_of(outcome) for outcome in outcomes]
    stored = stored_files(all_inputs)
    for outcome, inputs in zip(outcomes, all_inputs, strict=True):
        question_parts = list(file_parts(inputs, stored, files_url))
        if not (question_parts and outcome.question == NO_TEXT):
            question_parts.append({"type": "text", "text": outcome.question})
        yield {"id": outcome.chat.chat_id, "role": "user", "parts": question_parts}
        # An answer that is running is left out: resuming the stream adds it.
        if outcome.state != State.RUNNING and (parts := _answer_parts(outcome)):
            yield {
                "id": answer_id(outcome.chat),
                "role": "assistant",
                "parts": parts,
                "metadata": metadata_of(outcome),
            }


def _inputs_of(outcome: Outcome) -> Inputs:
    """A re-answer's files are not in its chat until it ends."""
    if outcome.version is None and outcome.run.request:
        return stored_request.read(outcome.run).inputs or {}
    return outcome.chat.inputs or {}


def _answer_parts(outcome: Outcome) -> list[Json]:
    parts = _assemble(_chunks_of(outcome))
    calls = {part["toolCallId"]: part for part in parts if "toolCallId" in part}
    # A page has these from `addToolApprovalResponse`, and not from a chunk.
    for call, decision, _ in records_in(outcome.parts):
        if decision and call.approval == "user":
            part = calls[tool_call_id(call)]
            part["approval"] = {"id": call.key, "approved": decision.approved}
            if decision.reason:
                part["approval"]["reason"] = decision.reason
            if not part["state"].startswith("output-"):
                part["state"] = "approval-responded"
    return parts


def _chunks_of(outcome: Outcome) -> Iterator[Json]:
    answer = AnswerChunks(outcome.parts)
    yield from answer.sources(outcome.run.sources or ())
    for part in outcome.parts:
        yield from answer.add(part)
    yield from answer.end(outcome.state)


def _assemble(chunks: Iterable[Json]) -> list[Json]:
    """Do with the chunks what the SDK's `processUIMessageStream` does."""
    parts: list[Json] = []
    calls: dict[str, Json] = {}
    for chunk in chunks:
        call = calls.get(chunk.get("toolCallId", ""), {})
        match chunk["type"]:
            case "source-url" | "source-document":
                parts.append(chunk)
            case "start-step":
                parts.append({"type": "step-start"})
            case "text-start":
                parts.append({"type": "text", "text": "", "state": "done"})
            case "reasoning-start":
                parts.append({"type": "reasoning", "id": chunk["id"], "text": "", "state": "done"})
            case "text-delta" | "reasoning-delta":
                parts[-1]["text"] += chunk["delta"]
            case "tool-input-available":
                kept = ("toolCallId", "toolName", "input", "providerExecuted")
                call = {"type": "dynamic-tool", "state": "input-available"}
                call |= {name: chunk[name] for name in kept}
                calls[chunk["toolCallId"]] = call
                parts.append(call)
            case "tool-approval-request":
                call.update(state="approval-requested", approval={"id": chunk["approvalId"]})
            case "tool-output-available":
                call.update(state="output-available", output=chunk["output"])
            case "tool-output-error":
                call.update(state="output-error", errorText=chunk["errorText"])
            case "tool-output-denied":
                call.update(state="output-denied")
    return parts
