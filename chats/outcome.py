"""A question and an answer as the protocols show them, whichever tables hold their parts."""

from dataclasses import dataclass

from chats.models import ChatInfo, Run


@dataclass(frozen=True, slots=True)
class Outcome:
    chat: ChatInfo
    run: Run
    question: str
    answer: str

    @property
    def state(self) -> str:
        return self.run.state

    @property
    def error(self) -> dict[str, str] | None:
        if not self.run.error_code:
            return None
        return {"code": self.run.error_code, "message": self.run.error_message}
