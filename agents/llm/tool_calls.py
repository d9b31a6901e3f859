"""Put a model's tool calls together from the fragments that a vendor streams."""

from dataclasses import dataclass, field

from hub.base.ids import new_id
from vendors.errors import Kind, VendorError
from vendors.parts import ToolCallPart
from vendors.types import CallFragment

MAX_TOOL_CALLS = 1024  # in one response of a vendor


@dataclass(slots=True)
class _Call:
    id: str
    name: str = ""
    arguments: list[str] = field(default_factory=list)


class ToolCallAssembler:
    def __init__(self) -> None:
        self._calls: list[_Call] = []
        self._by_index: dict[int, _Call] = {}
        self._by_index_and_id: dict[tuple[int, str], _Call] = {}

    def add(self, fragment: CallFragment) -> int:
        """Return how many bytes of it are kept. Later fragments may repeat the id and the name."""
        kept = len(fragment.arguments.encode())
        if (call := self._call_of(fragment)) is None:
            call = self._begin(fragment)
            kept += len(call.id.encode())
        if fragment.index is not None:
            self._by_index[fragment.index] = call
        if not call.name:
            call.name = fragment.name
            kept += len(fragment.name.encode())
        extend_text(call.arguments, fragment.arguments)
        return kept

    def parts(self) -> list[ToolCallPart]:
        """Each has an id of its own, since a result names its call by that."""
        parts: dict[str, ToolCallPart] = {}
        for number, call in enumerate(self._calls):
            call_id = call.id
            while call_id in parts:
                call_id = f"{call_id}_{number}"
            parts[call_id] = ToolCallPart(call_id, call.name, "".join(call.arguments) or "{}")
        return list(parts.values())

    def _call_of(self, fragment: CallFragment) -> _Call | None:
        if fragment.index is None:
            return None
        if known := self._by_index_and_id.get((fragment.index, fragment.id)):
            return known
        # Some vendors give every call the index 0, and tell them apart by their ids alone.
        latest = self._by_index.get(fragment.index)
        return None if latest and latest.name and fragment.id and fragment.name else latest

    def _begin(self, fragment: CallFragment) -> _Call:
        if len(self._calls) >= MAX_TOOL_CALLS:
            message = f"The model made more than {MAX_TOOL_CALLS} tool calls at once."
            raise VendorError(Kind.BAD_STREAM, message=message)
        self._calls.append(call := _Call(fragment.id or f"call_{new_id()}"))
        if fragment.index is not None:
            self._by_index_and_id[fragment.index, call.id] = call
        return call


def extend_text(pieces: list[str], text: str) -> None:
    """A string for each token would take ten times the memory, and one for all would be recopied."""
    if pieces and len(pieces[-1]) < 1000:
        pieces[-1] += text
    else:
        pieces.append(text)
