"""What a model is given, and how it is cut to the model's window."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from agents.notes import Note, replayed
from hub.base.fair_share import giving_way
from hub.base.jsonstream import encode
from vendors.errors import Kind, VendorError
from vendors.types import Message, Model, Options

_TOKENS_PER_MESSAGE = 4  # its role and the marks around it
_TOKENS_PER_IMAGE = 1000
_MESSAGES_OF_A_SMALL_PROMPT = 200
_CHARS_OF_A_SMALL_PROMPT = 250_000


@dataclass(slots=True)
class Round:
    question: str
    answer: str
    chat_id: str = ""
    notes: Sequence[Note] = ()
    inputs: Mapping[str, Any] = field(default_factory=dict)  # what came with the question
    images: list[str] = field(default_factory=list)

    @property
    def size(self) -> int:
        """About how many bytes it is, without the images that are stored as files."""
        rest = len(encode([self.notes, self.inputs])) if self.notes or self.inputs else 0
        return len(self.question) + len(self.answer) + rest

    def messages(self, model: Model) -> list[Message]:
        """None is empty, which some vendors refuse."""
        images = self.images if model.vision is not False else ()
        asked = [_user_message(self.question, images)] if _has_text(self.question) else []
        steps, rest = replayed(self.notes if model.tools is not False else (), self.answer)
        answered = [{"role": "assistant", "content": rest}] if _has_text(rest) else []
        before = [m for m in self.inputs.get("before", ()) if m["content"] or "tool_calls" in m]
        return [*before, *asked, *steps, *answered]


@dataclass(slots=True)
class Prompt:
    """In the order of sending, with what changes least first, so that vendors' caches hit."""

    question: str
    system: str = ""
    rounds: list[Round] = field(default_factory=list)  # oldest first
    memory: str = ""  # of the rounds before those
    before: list[Message] = field(default_factory=list)  # a caller's own history, sent whole
    material: str = ""  # quoted pages, files and passages
    images: list[str] = field(default_factory=list)  # addresses or `data:` URLs
    after: list[Message] = field(default_factory=list)  # this turn's tool calls and results
    schema_tokens: int = 0  # of the tools' definitions, and of the format of the answer
    token_limit: int | None = None  # a stranger's limit, which holds whatever the model's window is

    @property
    def is_large(self) -> bool:
        """Whether putting it together takes long enough to be kept off the event loop."""
        messages = (*self.before, *self.after)
        if len(messages) + len(self.rounds) > _MESSAGES_OF_A_SMALL_PROMPT:
            return True
        chars = len(self.question) + len(self.material) + sum(len(m["content"]) for m in messages)
        chars += sum(each.size for each in self.rounds)
        return chars > _CHARS_OF_A_SMALL_PROMPT

    def window_for(self, model: Model) -> int | None:
        return min(filter(None, [model.window, self.token_limit]), default=None)

    def check_fit(self, model: Model) -> None:
        window = self.window_for(model)
        if window and (needed := self._least_tokens()) >= window:
            is_models = window == model.window
            limit = "the model's window" if is_models else "HUB_TOKEN_MAX_PROMPT_TOKENS"
            raise VendorError(
                Kind.CONTEXT_OVERFLOW,
                message=f"The question is too long for {model.name}: with all that must go with it, "
                f"it is about {needed} tokens, and {limit} is {window}.",
            )

    def room(self, window: int, max_tokens: int | None) -> int:
        """The tokens left for rounds and material, once the answer has its share."""
        for_answer = min(max_tokens, window // 2) if max_tokens else min(window // 5, 4096)
        return window - self._least_tokens() - for_answer

    def rounds_that_fit(self, model: Model, max_tokens: int | None) -> list[Round]:
        """The newest whole rounds that leave room for an answer. The question is never cut."""
        if (window := self.window_for(model)) is None:
            return self.rounds
        self.check_fit(model)
        room = self.room(window, max_tokens)
        for kept, earlier in enumerate(reversed(self.rounds)):
            room -= tokens_in(earlier.messages(model))
            if room < 0:
                return self.rounds[len(self.rounds) - kept :]
        return self.rounds

    def messages(self, model: Model, rounds: Sequence[Round]) -> list[Message]:
        system = [{"role": "system", "content": self.system}] if _has_text(self.system) else []
        memory = [{"role": "user", "content": self.memory}] if self.memory else []
        earlier = [message for each in rounds for message in each.messages(model)]
        question = f"{self.material}\n\n{self.question}" if self.material else self.question
        asked = _user_message(question, self.images)
        return [*system, *_merged([*memory, *earlier, *self.before, asked, *self.after])]

    def _least_tokens(self) -> int:
        return self.schema_tokens + tokens_in(self.messages(Model(""), ()))


def estimate_tokens(text: str) -> int:
    """About four ASCII characters a token, and a token for each Chinese character.

    Each model has its own tokenizer, so this is a guess. When a vendor says that it was too low,
    the call is made again with fewer rounds.
    """
    if text.isascii():
        return (len(text) + 3) // 4
    plain = len(text.encode("ascii", "ignore"))
    return (plain + 3) // 4 + (len(text.encode()) - plain + 2) // 3


def tokens_in(messages: Sequence[Message], options: Options = Options()) -> int:
    total = _TOKENS_PER_MESSAGE * len(messages)
    total += sum(
        estimate_tokens(str(schema))
        for schema in (options.tools, options.response_format)
        if schema
    )
    for message in giving_way(messages):
        if isinstance(content := message["content"], str):
            total += estimate_tokens(content)
        else:
            total += sum(
                estimate_tokens(p["text"]) if "text" in p else _TOKENS_PER_IMAGE for p in content
            )
        if len(message) > 2:  # such as tool calls, and the reasoning behind them
            others = (value for name, value in message.items() if name not in ("role", "content"))
            total += sum(estimate_tokens(str(value)) for value in others)
    return total


def images_in(messages: Sequence[Message]) -> list[str]:
    parts = (part for m in messages if isinstance(m["content"], list) for part in m["content"])
    return [part["image_url"]["url"] for part in parts if "image_url" in part]


def _has_text(text: str) -> bool:
    return bool(text) and not text.isspace()


def _user_message(text: str, images: Sequence[str]) -> Message:
    """A plain string where it can be: some models refuse a list of parts."""
    pictures = [{"type": "image_url", "image_url": {"url": url}} for url in images]
    return {
        "role": "user",
        "content": [{"type": "text", "text": text}, *pictures] if images else text,
    }


def _merged(messages: list[Message]) -> list[Message]:
    """Neighbours of one role become one message, as some vendors insist that roles alternate."""
    merged: list[Message] = []
    for role, neighbours in groupby(messages, lambda m: m["role"] if _is_plain(m) else None):
        if role:
            merged.append({"role": role, "content": "\n\n".join(m["content"] for m in neighbours)})
        else:
            merged += neighbours
    return merged


def _is_plain(message: Message) -> bool:
    return len(message) == 2 and isinstance(message["content"], str)
