"""A question and an answer as the protocols show them, whichever tables hold them."""

from collections.abc import Sequence
from dataclasses import dataclass

from chats.models import ACTIVE, CallState, ChatHisInfo, ChatInfo, Exchange, Run, State
from chats.parts import AnswerPart, Call, calls_in, plain_parts, reasoning_of, text_of
from chats.store.parts import PartsByRun, draft_of, parts_of_runs


@dataclass(frozen=True, slots=True)
class Outcome:
    """What one run made of a chat: all of it, or while it runs, what is stored so far."""

    chat: ChatInfo
    run: Run
    question: str
    parts: Sequence[AnswerPart]
    version: int | None  # This is None for a re-answer that has not replaced the chat's answer.
    rating: str = ""
    comment: str = ""

    @property
    def answer(self) -> str:
        return text_of(self.parts)

    @property
    def reasoning(self) -> str:
        return reasoning_of(self.parts)

    @property
    def state(self) -> str:
        return self.run.state

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    @property
    def is_current(self) -> bool:
        return self.version == self.chat.version

    @property
    def pending_calls(self) -> list[Call]:
        """The calls of the caller's own tools that have no result yet."""
        return calls_in(self.parts, CallState.PENDING)

    @property
    def error(self) -> dict[str, str] | None:
        if not self.run.error_code:
            return None
        return {"code": self.run.error_code, "message": self.run.error_message}

    @property
    def why_incomplete(self) -> dict[str, str]:
        """Describe the state as an error, for a protocol that knows only answers and errors."""
        chat = self.chat.chat_id
        match self.state:
            case State.WAITING:
                message = f"A tool call of chat {chat} is waiting for approval."
                return {"code": "approval_required", "message": message, "chat": chat}
            case State.RUNNING:
                message = f"This server is shutting down. Another will go on with chat {chat}."
                return {"code": "interrupted", "message": message, "chat": chat}
        return self.error or {"code": "stopped", "message": "The answer was stopped."}


def outcome_in(exchange: Exchange, chat: ChatInfo, loaded: PartsByRun | None = None) -> Outcome:
    """Return the outcome of a chat's current answer, or of an earlier one.

    For many chats, load their parts first and pass them as `loaded`.
    """
    # A round that another program wrote had no run.
    run = exchange.run or Run(id="", state=exchange.state, started=exchange.created)
    parts = _parts(run, run.answer if run.state in ACTIVE else exchange.answer, loaded)
    question = exchange.question or ""
    return Outcome(chat, run, question, parts, exchange.version, exchange.rating, exchange.comment)


def outcomes_of(chats: Sequence[ChatInfo]) -> list[Outcome]:
    """Return the outcomes of the chats' current answers. Load their runs with `select_related`."""
    loaded = parts_of_runs(chat.run for chat in chats)
    return [outcome_in(chat, chat, loaded) for chat in chats]


def outcome_held_by_run(run: Run, chat: ChatInfo, loaded: PartsByRun | None = None) -> Outcome:
    """Return the outcome of a run whose answer is in the run's own row, and not in the chat's."""
    question = run.question or chat.question or ""
    return Outcome(chat, run, question, _parts(run, run.answer, loaded), None)


def outcome_of_run(run_id: str) -> Outcome | None:
    """Return the run's outcome, or None if its chat has been erased."""
    # One statement reads both, so that the run and the chat are from the same moment.
    run = Run.objects.select_related("chat_ref", "usage").filter(pk=run_id).first()
    if run is None:
        return None
    chat = run.chat_ref
    holder: Exchange | None = chat
    if chat.run_id != run.pk and run.question is None:
        holder = ChatHisInfo.objects.filter(chat_ref=chat, run=run).first()
    if holder is None or holder.run_id != run.pk:
        return outcome_held_by_run(run, chat)
    holder.run = run
    return outcome_in(holder, chat)


def outcome_of_chat(chat: ChatInfo) -> Outcome:
    """Return the outcome of the chat's current answer.

    All that a listener reads on the event loop is already loaded.
    """
    outcome = outcome_of_run(chat.run_id) if chat.run_id else None
    return outcome or outcome_in(chat, chat)


def latest_outcome(chat: ChatInfo) -> Outcome:
    """Return the outcome of the chat's last run.

    That may be a re-answer that is still running, or that did not replace the answer.
    """
    latest = outcome_of_run(chat.last_run_id) if chat.last_run_id else None
    return latest or outcome_in(chat, chat)


def _parts(run: Run, text: str | None, loaded: PartsByRun | None) -> list[AnswerPart]:
    if not (run.part_count or run.draft):
        return plain_parts(run.reasoning, text or "")
    committed = parts_of_runs([run]) if loaded is None else loaded
    return [*committed.get(run.pk, ()), *draft_of(run)]
