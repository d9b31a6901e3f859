"""A chat as JSON: in the API's responses, in the last event of a stream, and in webhooks."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from chats.models import ChatInfo
from chats.outcome import Outcome, latest_outcome, outcome_in

StateName = Literal["running", "completed", "stopped", "failed", "interrupted"]


class Failure(BaseModel):
    code: str = Field(examples=["rate_limit"])
    message: str


class TokenUsage(BaseModel):
    input_tokens: int
    cached_tokens: int = Field(description="Part of the input.")
    output_tokens: int
    reasoning_tokens: int = Field(description="Part of the output.")
    estimated: bool = Field(description="The vendor gave no count, so the hub made one.")


class Answer(BaseModel):
    question: str = Field(examples=["What do foxes eat?"])
    answer: str = Field(
        description="While it runs, the text of a few seconds ago.", examples=["Mice."]
    )
    reasoning: str
    state: StateName
    finish_reason: str | None = Field(examples=["stop"])
    error: Failure | None
    agent: str | None
    vendor: str | None
    model: str | None = Field(description="The one that answered, which may be a fallback.")
    usage: TokenUsage | None
    version: int | None = Field(
        description="Null for a re-answer that has not replaced the answer."
    )
    current: bool = Field(description="Whether this is the chat's answer now.")


class Chat(Answer):
    id: str
    session: str
    node: str
    versions: int = Field(description="How many answers it has had.")
    created: datetime
    re_answer: Answer | None = Field(
        description="The last re-answer, while it runs or if it did not replace the answer."
    )


def answer_json(outcome: Outcome) -> Answer:
    return Answer.model_validate(_answer_fields(outcome))


def outcome_json(outcome: Outcome, re_answer: Answer | None = None) -> Chat:
    """The chat as one run left it."""
    chat = outcome.chat
    return Chat.model_validate(
        {
            **_answer_fields(outcome),
            "id": chat.chat_id,
            "session": chat.session_id,
            "node": chat.node_id,
            "versions": chat.versions,
            "created": chat.created,
            "re_answer": re_answer,
        }
    )


def chat_json(chat: ChatInfo) -> Chat:
    """The chat as it stands."""
    latest = latest_outcome(chat)
    if latest.is_current:
        return outcome_json(latest)
    return outcome_json(outcome_in(latest.chat, latest.chat), answer_json(latest))


def _answer_fields(outcome: Outcome) -> dict[str, object]:
    run = outcome.run
    return {
        "question": outcome.question,
        "answer": outcome.answer,
        "reasoning": run.reasoning,
        "state": outcome.state,
        "finish_reason": run.finish_reason or None,
        "error": outcome.error,
        "agent": run.agent_id or None,
        "vendor": run.vendor or None,
        "model": run.model or None,
        "usage": run.usage and TokenUsage.model_validate(run.usage, from_attributes=True),
        "version": outcome.version,
        "current": outcome.is_current,
    }
