"""What a model is given, and how it is cut to the model's window."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from vendors.errors import Kind, VendorError
from vendors.types import Message, Model

_TOKENS_A_MESSAGE = 4  # its role and the marks around it


class Round(NamedTuple):
    question: str
    answer: str
    chat_id: str = ""

    @property
    def has_text(self) -> bool:
        """Some vendors refuse a message with none."""
        return all(text and not text.isspace() for text in (self.question, self.answer))


@dataclass(slots=True)
class Prompt:
    question: str
    system: str = ""
    rounds: list[Round] = field(default_factory=list)  # oldest first

    def check_fit(self, model: Model) -> None:
        if model.window and (needed := self._least_tokens()) >= model.window:
            raise VendorError(
                Kind.CONTEXT_OVERFLOW,
                message=f"The question is too long for {model.name}: with the system prompt it is "
                f"about {needed} tokens, and the model's window is {model.window}.",
            )

    def rounds_that_fit(self, model: Model, max_tokens: int | None) -> list[Round]:
        """The newest whole rounds that leave room for an answer. The question is never cut."""
        rounds = [earlier for earlier in self.rounds if earlier.has_text]
        if model.window is None:
            return rounds
        self.check_fit(model)
        room = model.window - self._least_tokens() - _room_for_answer(model.window, max_tokens)
        for kept, earlier in enumerate(reversed(rounds)):
            room -= _tokens(earlier.question) + _tokens(earlier.answer)
            if room < 0:
                return rounds[len(rounds) - kept :]
        return rounds

    def messages(self, rounds: Sequence[Round]) -> list[Message]:
        messages: list[Message] = []
        if self.system.strip():
            messages.append({"role": "system", "content": self.system})
        for earlier in rounds:
            messages.append({"role": "user", "content": earlier.question})
            messages.append({"role": "assistant", "content": earlier.answer})
        messages.append({"role": "user", "content": self.question})
        return messages

    def _least_tokens(self) -> int:
        return _tokens(self.system) + _tokens(self.question)


def estimate_tokens(text: str) -> int:
    """About four ASCII characters a token, and a token for each Chinese character.

    Each model has its own tokenizer, so this is a guess. When a vendor says that it was too low,
    the call is made again with fewer rounds.
    """
    if text.isascii():
        return (len(text) + 3) // 4
    plain = len(text.encode("ascii", "ignore"))
    return (plain + 3) // 4 + (len(text.encode()) - plain + 2) // 3


def _tokens(text: str) -> int:
    return estimate_tokens(text) + _TOKENS_A_MESSAGE if text else 0


def _room_for_answer(window: int, max_tokens: int | None) -> int:
    return min(max_tokens, window // 2) if max_tokens else min(window // 5, 4096)
