"""An answer's parts as rows. Whoever writes them holds the session's lock."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import msgspec
from django.db.models import QuerySet
from msgspec.structs import replace

from chats.models import CallState, Part, Run
from chats.parts import AnswerPart, Call, ContextPart, Result
from hub.base.fair_share import give_way_between
from hub.base.inserts import insert_many
from vendors.parts import FilePart, ReasoningPart, TextPart

_part_decoder = msgspec.json.Decoder(AnswerPart)
_draft_decoder = msgspec.json.Decoder(list[AnswerPart])
_files_decoder = msgspec.json.Decoder(tuple[FilePart, ...])

PartsByRun = Mapping[str, list[AnswerPart]]


def add_parts(run: Run, parts: Sequence[AnswerPart], *, first_position: int) -> None:
    """The caller also raises the run's `part_count`."""
    insert_many([row_of(part, run, n) for n, part in enumerate(parts, first_position)])


def row_of(part: AnswerPart, run: Run, position: int) -> Part:
    row = Part(run_id=run.pk, chat_id=run.chat_ref_id, position=position)
    if isinstance(part, Call):
        row.key = part.key
        row.state = part.state
        row.tenant_id = run.tenant_id
        row.approval = part.approval
        part = replace(part, state=CallState.RUNNING)  # As the default, it is left out of the JSON.
    elif isinstance(part, Result) and part.files:
        row.files = encode(part.files)
        part = replace(part, files=())
    row.data = encode(part)
    return row


def set_states(states: Mapping[str, CallState]) -> None:
    """`states` has the new state of each call, by its key."""
    for state in set(states.values()):
        keys = [key for key in states if states[key] == state]
        Part.objects.filter(key__in=keys).update(state=state)


def close_open_calls(run: Run) -> None:
    """Give a final state to the calls that are still open when their run ends."""
    rows = Part.objects.filter(run=run)
    rows.filter(state=CallState.RUNNING).update(state=CallState.UNKNOWN)
    rows.filter(state__in=[CallState.WAITING, CallState.QUEUED]).update(state=CallState.CANCELLED)


def blank_text(rows: QuerySet[Part], *kinds: type[TextPart | ReasoningPart | ContextPart]) -> None:
    """Empty the text of these parts. The rows stay, so that every part keeps its position."""
    for row in rows.filter(state=None).only("data"):
        if isinstance(part := _part_decoder.decode(row.data), kinds):
            Part.objects.filter(pk=row.pk).update(data=encode(type(part)("")))


def read_parts(rows: QuerySet[Part], *, with_files: bool = False) -> PartsByRun:
    by_run = defaultdict(list)
    columns = ("run_id", "data", "state", "files") if with_files else ("run_id", "data", "state")
    for run_id, *row in give_way_between(rows.order_by("run_id", "position").values_list(*columns)):
        by_run[run_id].append(decode(*row))
    return by_run


def parts_of_runs(runs: Iterable[Run | None], *, with_files: bool = False) -> PartsByRun:
    """Return each run's committed parts, with those that it inherited, in one query at most."""
    with_rows = [run for run in runs if run and run.part_count]
    if not with_rows:
        return {}
    ids = [run_id for run in with_rows for run_id in chain_of(run)]
    own = read_parts(Part.objects.filter(run__in=ids), with_files=with_files)
    # A running turn may have committed more since its run was read.
    return {run.pk: joined(own, chain_of(run))[: run.part_count] for run in with_rows}


def chain_of(run: Run) -> list[str]:
    return [*(run.earlier_runs or ()), run.pk]


def joined(own: PartsByRun, chain: Sequence[str]) -> list[AnswerPart]:
    return complete_callers_calls([part for run_id in chain for part in own.get(run_id, ())])


def complete_callers_calls(parts: Sequence[AnswerPart]) -> list[AnswerPart]:
    """A caller's call is completed for a run that has its result, and pending for earlier runs."""
    answered = {part.key for part in parts if isinstance(part, Result)}
    return [
        replace(part, state=CallState.COMPLETED)
        if isinstance(part, Call) and part.by_caller and part.key in answered
        else part
        for part in parts
    ]


def draft_of(run: Run) -> list[AnswerPart]:
    return _draft_decoder.decode(run.draft) if run.draft else []


def encode(value: object) -> str:
    return msgspec.json.encode(value).decode()


def decode(data: str, state: str | None = None, files: str | None = None) -> AnswerPart:
    part: AnswerPart = _part_decoder.decode(data)
    if state:
        return replace(part, state=CallState(state))
    return replace(part, files=_files_decoder.decode(files)) if files else part
