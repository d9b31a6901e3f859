"""What the vendor and the tools did, in files of their own that the hub knows nothing of.

Every time is `time.monotonic()`, which is one clock for all processes of a machine.
"""

import json
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Any, Generic, TypeVar

VENDOR_FILE, TOOLS_FILE = "vendor.jsonl", "tools.jsonl"
# A response reports this many input tokens plus its id, so each entry of the hub's ledger names one.
INPUT_TOKENS = 1000


@dataclass
class Response:
    """One try of one step, as the vendor saw it."""

    id: int
    turn: int
    step: int  # This many of the turn's steps were in the request.
    server: str
    text: str  # This is all that it would say if nothing broke.
    has_calls: bool
    fault: str
    output_tokens: int
    asked_at: float
    first_byte_at: float = inf
    reported_at: float = inf  # Its usage was written to a connection that was open.
    ended_at: float = inf


@dataclass
class ToolRun:
    """One time that a tool was entered. Its side effect is the line that records this."""

    id: str
    key: str
    tool: str
    order: int
    item: int
    server: str
    began_at: float
    returned_at: float = inf


Record = TypeVar("Record", Response, ToolRun)


def append(path: Path, **fields: Any) -> None:
    """A line is one write, so neither another process nor a kill can split it."""
    with path.open("ab", buffering=0) as file:
        file.write(json.dumps(fields).encode() + b"\n")


class Journal(Generic[Record]):
    """The first line with an id makes a record, and later lines add to it."""

    def __init__(self, path: Path, kind: type[Record]) -> None:
        self._path, self._kind, self._offset = path, kind, 0
        self._records: dict[object, Record] = {}
        path.touch()

    def read(self) -> list[Record]:
        """Oldest first."""
        with self._path.open("rb") as file:
            file.seek(self._offset)
            *lines, _unfinished = file.read().split(b"\n")
        for line in lines:
            self._offset += len(line) + 1
            fields = json.loads(line)
            if record := self._records.get(fields["id"]):
                vars(record).update(fields)
            else:
                self._records[fields["id"]] = self._kind(**fields)
        return list(self._records.values())
