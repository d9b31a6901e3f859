"""A turn, from the request for it to how it ended."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from agents.config import AgentConfig
from agents.llm.reply import Reply
from agents.llm.targets import Target
from agents.models import AgentInfo
from agents.notes import Note
from agents.prompts.prompt import Prompt
from agents.tools.toolbox import Toolbox
from chats.models import Attachment, ChatInfo, Run, State
from chats.store.soft_delete import SoftDelete
from hub.tenants.access import Caller
from hub.usage.models import Limit
from sessions.models import SessionInfo
from vendors.types import Message, Options


@dataclass(frozen=True, slots=True, kw_only=True)
class TurnRequest:
    """An id that is left empty is generated, and one that is new is created as given."""

    caller: Caller
    question: str
    agent_id: str = ""
    session_id: str = ""
    node_id: str = ""
    chat_id: str = ""  # of a chat that exists, for a re-answer
    # That chat must exist, and the agent that answered it is the default.
    is_regenerate: bool = False
    same_question: bool = False  # the client sent none, and `question` is the chat's own
    drops_later: bool = False  # the chats after it are deleted, if this answer completes
    replaces_files: bool = False  # `images` are all of the question's files, even if there are none
    variables: Mapping[str, str] = field(default_factory=dict)
    attachments: Sequence[str] = ()
    url: str = ""
    # For callers that bring their own prompt, tools or parameters.
    instructions: str = ""
    before: Sequence[Message] = ()
    images: Sequence[str] = ()  # addresses, or `data:` URLs of any file
    remembers: bool = False  # the two above, as context for the session's later turns
    after: Sequence[Message] = ()
    tool_results: dict[str, str] | None = None  # by id, for the calls that this chat ended with
    options: Mapping[str, Any] = field(default_factory=dict)  # fields of Options
    store: bool = True  # if not, the turn is counted and no text is kept
    protocol_data: dict[str, Any] | None = None  # kept with the run, for the protocol to read again
    body: Any = None  # as it was sent, where the fields above do not tell two requests apart
    received: float = field(default_factory=time.monotonic)
    background: bool = False
    idempotency_key: str = ""

    @property
    def tool_names(self) -> set[str]:
        """Of the tools that the caller declares, and runs itself."""
        return {tool["function"]["name"] for tool in self.options.get("tools", ())}

    @property
    def what_was_asked(self) -> list[object]:
        """What two requests must share to be the same one. How the answer is delivered is not."""
        if self.body is not None:
            return [self.body]
        question = None if self.same_question else self.question
        return [
            question,
            self.agent_id,
            self.session_id,
            self.node_id,
            self.chat_id,
            [self.variables, self.attachments, self.url, self.images],
        ]


@dataclass(slots=True, kw_only=True)
class Turn:
    """What the pipeline, and a team's own steps, work on."""

    request: TurnRequest
    agent: AgentInfo
    config: AgentConfig
    toolbox: Toolbox
    targets: list[Target] = field(default_factory=list)  # the agent's model, then its fallbacks
    options: Options = Options()
    session: SessionInfo
    chat: ChatInfo
    prompt: Prompt  # a step may change what the model is sent; the question is stored as asked
    run: Run
    attachments: list[Attachment] = field(default_factory=list)
    background_sources: list[dict[str, Any]] = field(default_factory=list)  # skills and memory
    earlier_chats: list[str] = field(
        default_factory=list
    )  # the ids of the rounds that were read for it
    limits: list[Limit]
    is_asked_again: bool  # the chat was there before
    prompt_bytes: int = 0  # with its images. It is worked out only for a stranger's turn.
    carried_notes: list[Note] = field(default_factory=list)
    later_chats: SoftDelete | None = None  # those that it has begun to delete
    reply: Reply = field(default_factory=Reply)

    def ms_until(self, moment: float) -> int:
        return round((moment - self.request.received) * 1000)


@dataclass(frozen=True, slots=True)
class Ending:
    state: State
    code: str = ""
    message: str = ""
    detail: str = ""


COMPLETED = Ending(State.COMPLETED)
STOPPED = Ending(State.STOPPED)
INTERRUPTED = Ending(
    State.INTERRUPTED, "interrupted", "The server stopped before the answer was done."
)
