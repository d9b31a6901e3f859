"""What the SDK posts."""

from typing import Any, Literal

from pydantic import BaseModel, Field, StrictBool, model_validator

from chats.actions.decide_call import MAX_REASON_CHARS
from hub.api.bodies import Id, Variables

REGENERATE = "regenerate-message"


class UIApproval(BaseModel):
    id: str
    approved: StrictBool | None = None
    reason: str | None = Field(None, max_length=MAX_REASON_CHARS)


class UIPart(BaseModel):
    type: str
    text: str = ""
    url: str = ""
    filename: str | None = None
    toolCallId: str = ""
    state: str | None = None
    approval: UIApproval | None = None

    @property
    def awaits_output(self) -> bool:
        return self.state in ("input-available", "approval-requested", "approval-responded")


class UIMessage(BaseModel):
    id: str
    role: Literal["system", "user", "assistant"]
    parts: list[UIPart]


class UIRequest(BaseModel):
    id: Id = Field(examples=["s1"])
    messages: list[UIMessage] = Field(
        min_length=1,
        description="Only the last is read, or the assistant's that `messageId` names: "
        "the hub has the history.",
        examples=[[{"id": "m1", "role": "user", "parts": [{"type": "text", "text": "Hello"}]}]],
    )
    trigger: str = Field("", description="`submit-message` or `regenerate-message`.")
    messageId: str | None = Field(
        None, description="Of the message that was edited or regenerated, or that has decisions."
    )
    variables: Variables = {}

    @model_validator(mode="before")
    @classmethod
    def _keep_one_message(cls, body: dict[str, Any]) -> dict[str, Any]:
        """Keep only the message that counts. A long chat has many, so the rest are not checked."""
        messages = body.get("messages")
        message_id = body.get("messageId")
        if not isinstance(messages, list):
            return body
        if message_id and body.get("trigger") != REGENERATE:
            messages = [each for each in messages if _is_answer(each, message_id)] or messages
        return {**body, "messages": messages[-1:]}

    @property
    def message(self) -> UIMessage:
        return self.messages[0]


def _is_answer(message: object, message_id: object) -> bool:
    if not isinstance(message, dict):
        return False
    return message.get("role") == "assistant" and message.get("id") == message_id
