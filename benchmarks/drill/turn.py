"""What a user did in one turn, and what it was told."""

from dataclasses import dataclass, field
from math import inf
from typing import Any

from benchmarks.drill.script import Script


@dataclass
class Listener:
    heard: str = ""
    resets: int = 0
    calls: list[str] = field(default_factory=list)  # These are the keys of its `tool_call` events.
    results: list[str] = field(default_factory=list)  # The same, of its `tool_result` events.
    last_event: str = ""
    end: dict[str, Any] = field(default_factory=dict)

    def take(self, name: str, data: dict[str, Any]) -> None:
        if name == "delta":
            self.heard += data["text"]
        elif name == "reset":
            self.heard, self.resets = self.heard[: data["length"]], self.resets + 1
        elif name == "tool_call":
            self.calls.append(data["key"])
        elif name == "tool_result":
            self.results.append(data["key"])
        elif name in ("completed", "stopped", "failed", "interrupted"):
            self.end = data


@dataclass
class Verdict:
    """One decider's decision on one call. It is sent until a server answers."""

    key: str
    approve: bool
    is_entitled: bool  # A user is not, where the call needs the staff.
    sent_at: float
    status: int = 0


@dataclass
class Wait:
    began_at: float
    manner: str  # This says how it is to be ended.
    ended_at: float = inf  # This is when the first decision or the stop was sent.


@dataclass
class Turn:
    script: Script
    habit: str
    recover: bool
    user: str
    session: str
    earlier: "Turn | None"  # It answers this turn's chat again.
    listeners: list[Listener]
    chats: set[str] = field(default_factory=set)  # This has every id that it was given.
    waits: list[Wait] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    stopped_at: float = inf

    @property
    def number(self) -> int:
        return self.script.turn

    @property
    def chat(self) -> str:
        return min(self.chats)

    @property
    def run(self) -> str:
        return self.listeners[0].last_event.partition(":")[0]

    @property
    def end(self) -> dict[str, Any]:
        return self.listeners[0].end

    @property
    def was_stopped(self) -> bool:
        return self.stopped_at < inf
