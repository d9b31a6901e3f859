"""A question and an answer as the protocols show them, whichever tables hold their parts."""

from collections.abc import Sequence
from dataclasses import dataclass

from agents.notes import Note
from chats.models import ChatHisInfo, ChatInfo, Exchange, Run, State


@dataclass(frozen=True, slots=True)
class Outcome:
    """What one run made of a chat: all of it, or while it runs, what is stored so far."""

    chat: ChatInfo
    run: Run
    question: str
    answer: str
    version: int | None  # none for a re-answer that has not replaced the chat's answer
    notes: Sequence[Note] = ()
    rating: str = ""
    comment: str = ""

    @property
    def state(self) -> str:
        return self.run.state

    @property
    def is_current(self) -> bool:
        return self.version == self.chat.version

    @property
    def error(self) -> dict[str, str] | None:
        if not self.run.error_code:
            return None
        return {"code": self.run.error_code, "message": self.run.error_message}


def outcome_in(exchange: Exchange, chat: ChatInfo) -> Outcome:
    """Of a chat's current answer, or of one of its earlier ones."""
    # A round that another program wrote had no run.
    run = exchange.run or Run(id="", state=exchange.state, started=exchange.created)
    holder = run if run.state == State.RUNNING else exchange
    question, answer = exchange.question or "", holder.answer or ""
    feedback = exchange.rating, exchange.comment
    return Outcome(chat, run, question, answer, exchange.version, holder.notes or [], *feedback)


def outcome_aside(run: Run, chat: ChatInfo) -> Outcome:
    """Of a run whose answer the chat does not hold."""
    return Outcome(
        chat, run, run.question or chat.question or "", run.answer or "", None, run.notes or []
    )


def outcome_of_run(run_id: str) -> Outcome | None:
    """None if the chat has been erased."""
    # One statement, so that the run and the chat are of the same moment.
    run = Run.objects.select_related("chat_ref", "usage").filter(pk=run_id).first()
    if run is None:
        return None
    chat = run.chat_ref
    holder: Exchange | None = chat
    if chat.run_id != run.pk and run.question is None:
        holder = ChatHisInfo.objects.filter(chat_ref=chat, run=run).first()
    if holder is None or holder.run_id != run.pk:
        return outcome_aside(run, chat)
    holder.run = run
    return outcome_in(holder, chat)


def outcome_of_chat(chat: ChatInfo) -> Outcome:
    """Of its current answer, with all that a listener reads on the event loop already loaded."""
    return (outcome_of_run(chat.run_id) if chat.run_id else None) or outcome_in(chat, chat)


def latest_outcome(chat: ChatInfo) -> Outcome:
    """Of the chat's last run, which may be a re-answer that is still running or came to nothing."""
    return (outcome_of_run(chat.last_run_id) if chat.last_run_id else None) or outcome_in(
        chat, chat
    )
