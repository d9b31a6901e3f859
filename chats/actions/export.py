"""A session, or all of a user's data, written a batch at a time so that memory stays flat."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import copy
from typing import Any

from django.core.files.storage import default_storage

from chats.models import Attachment, ChatHisInfo, ChatInfo, Exchange, Run
from chats.schemas import answer_json, outcome_json
from chats.store import content, queries
from chats.store.attachments import is_whole
from chats.store.outcome import outcome_held_by_run, outcome_in
from chats.store.parts import parts_of_runs
from hub.base.jsonstream import Lazy, batches, encode_lazily
from hub.base.models import Status
from hub.tenants.models import User
from hub.usage import money
from hub.usage.models import UsageEntry
from sessions.models import SessionInfo
from sessions.schemas import session_json


def session_as_json(session: SessionInfo) -> Iterator[bytes]:
    return encode_lazily(_session(session, [Status.NORMAL]))


def user_as_json(user: User) -> Iterator[bytes]:
    """Export all of a user's data.

    That includes what is deleted but not yet purged, since the hub still holds it.
    """
    sessions = (
        _session(session, list(Status), deleted=bool(session.status))
        for batch in batches(SessionInfo.objects.filter(user=user))
        for session in batch
    )
    usage = (
        _usage(entry) for batch in batches(UsageEntry.objects.filter(user=user)) for entry in batch
    )
    files = (
        _file(file) for batch in batches(Attachment.objects.filter(user=user)) for file in batch
    )
    return encode_lazily(
        Lazy(user=user.name, created=user.created, sessions=sessions, files=files, usage=usage)
    )


def session_as_markdown(session: SessionInfo) -> Iterator[bytes]:
    """Answers are Markdown already. What a user typed is not, and stays text."""
    title = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(str(session).split()))
    yield f"# {title}\n".encode()
    for batch in queries.chats_in_order(session):
        for chat in batch:
            question = chat.question or ""
            longest_fence = max(map(len, re.findall("```+", question)), default=2)
            fence = "`" * (longest_fence + 1)
            state = "" if chat.state == "completed" else f" ({chat.state})"
            yield f"\n## Question\n\n{fence}text\n{question}\n{fence}\n".encode()
            yield f"\n## Answer{state}\n\n{_with_fences_closed(chat.answer or '')}\n".encode()


def _with_fences_closed(answer: str) -> str:
    """An answer that broke off in a code block would swallow the rest of the file."""
    opened = ""
    for fence, after_fence in re.findall(r"^ {0,3}(`{3,}|~{3,})(.*)$", answer, re.MULTILINE):
        if not opened:
            opened = fence
        elif fence.startswith(opened) and not after_fence.strip():
            opened = ""
    return f"{answer}\n{opened}" if opened else answer


def _session(session: SessionInfo, statuses: Iterable[int], **more: Any) -> Lazy:
    chats = (
        chat
        for status in statuses
        for batch in queries.chats_in_order(session, status=status)
        for chat in _chats(batch)
    )
    return Lazy(**session_json(session).model_dump(), **more, **_extras(session), chats=chats)


def _extras(session: SessionInfo) -> dict[str, Any]:
    extras: dict[str, Any] = {}
    if session.metadata:
        extras["metadata"] = session.metadata
    if session.has_summaries and (summaries := list(session.summaries.values("node_id", "text"))):
        extras["summaries"] = summaries
    return extras


def _file(attachment: Attachment) -> dict[str, Any]:
    described = attachment.as_input() | {"created": attachment.created}
    if not is_whole(attachment):
        return described | {"base64": None, "error": "The file is missing or incomplete."}
    with default_storage.open(attachment.path) as file:
        return described | {"base64": file.read()}


def _chats(chats: list[ChatInfo]) -> Iterator[dict[str, Any]]:
    other_answers: defaultdict[int, list[dict[str, Any]]] = defaultdict(list)
    by_pk = {
        chat.pk: chat for chat in chats if chat.versions > 1 or chat.last_run_id != chat.run_id
    }
    earlier = (
        ChatHisInfo.objects.filter(chat_ref__in=by_pk)
        .select_related("run__usage")
        .order_by("version")
    )
    runs_with_own_answer = Run.objects.filter(
        chat_ref__in=by_pk, question__isnull=False
    ).select_related("usage")
    parts = parts_of_runs([*runs_with_own_answer, *(each.run for each in (*earlier, *chats))])
    for old in earlier:
        answer = answer_json(outcome_in(old, by_pk[old.chat_ref_id], parts))
        other_answers[old.chat_ref_id].append(answer.model_dump() | _as_written(old))
    for run in runs_with_own_answer:
        answer = answer_json(outcome_held_by_run(run, by_pk[run.chat_ref_id], parts))
        other_answers[run.chat_ref_id].append(answer.model_dump())
    for chat in chats:
        optional = {"remark": chat.remark, "inputs": chat.inputs, "deleted": bool(chat.status)}
        yield (
            outcome_json(outcome_in(chat, chat, parts)).model_dump(exclude={"re_answer"})
            | _as_written(chat)
            | {name: value for name, value in optional.items() if value}
            | {"other_answers": other_answers[chat.pk]}
        )


def _as_written(exchange: Exchange) -> dict[str, Any]:
    if not exchange.flat_content:
        return {}
    # The copy loads the images, so that the batch does not keep them in memory.
    exchange = copy(exchange)
    columns = {
        "request_content": exchange.request_content,
        "response_content": exchange.response_content,
    }
    return {name: content.from_column(column, None) for name, column in columns.items() if column}


def _usage(entry: UsageEntry) -> dict[str, Any]:
    names = (
        "created",
        "agent_id",
        "purpose",
        "vendor",
        "model",
        "input_tokens",
        "output_tokens",
        "currency",
    )
    return {name: getattr(entry, name) for name in names} | {"cost": money.as_text(entry.cost)}
