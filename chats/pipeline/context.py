"""From a request, its agent and the session's rounds to a prompt."""

from itertools import groupby
from typing import Any

from django.conf import settings

from agents import notes
from agents.extraction.addresses import checked_url
from agents.models import Skill
from agents.prompts import outgoing, variables
from agents.prompts.prompt import Round, estimate_tokens
from chats.pipeline import permissions
from chats.store import rounds, summaries
from chats.store.attachments import access_attachments
from chats.turn import Turn, TurnRequest
from hub.base.errors import Refusal, invalid

_MAX_ADDRESS_CHARS = 8192


def take_inputs(turn: Turn) -> None:
    """What came with the question. A re-answer keeps the last one's, unless it is given others."""
    request, config, inputs = turn.request, turn.config, dict(turn.chat.inputs or {})
    if (request.attachments or request.images) and not config.attachments:
        raise Refusal(
            400, "attachments_off", "This agent takes no attachments.", field="attachments"
        )
    if request.url and not config.web_pages:
        raise Refusal(400, "web_pages_off", "This agent reads no web pages.", field="url")
    _check_files(request)
    if request.images or request.replaces_files:
        inputs.pop("files", None)
        inputs.pop("images", None)
    turn.attachments = access_attachments(request.caller, list(request.attachments))
    new = {
        "variables": permissions.variables_for(turn, inputs.get("variables", {})),
        "files": [attachment.as_input() for attachment in turn.attachments],
        "url": request.url and str(checked_url(request.url)),
        "before": request.remembers and list(request.before),
        "images": request.remembers
        and [url for url in request.images if not url.startswith("data:")],
    }
    inputs |= {name: value for name, value in new.items() if value}
    turn.chat.inputs = inputs or None
    turn.prompt.before = [
        m for m in request.before or inputs.get("before", ()) if m["content"] or len(m) > 2
    ]
    turn.prompt.images = list(request.images or inputs.get("images", ()))
    turn.prompt.after = list(request.after)


def write_system_prompt(turn: Turn) -> None:
    """The agent's own, then its skills, then the caller's instructions."""
    config, caller = turn.config, turn.request.caller
    values = (turn.chat.inputs or {}).get("variables", {})
    values = {name: outgoing.rewritten(value, caller) for name, value in values.items()}
    parts = [variables.system_prompt(config, values)]
    if config.skills:
        skills = {
            s.name: s
            for s in Skill.objects.filter(tenant=turn.agent.tenant_id, name__in=config.skills)
        }
        for skill in filter(None, map(skills.get, config.skills)):
            parts.append(f"# {skill.name}\n\n{skill.instructions}")
            turn.background_sources.append(_source("skill", skill.name, skill.instructions))
    parts.append(outgoing.rewritten(turn.request.instructions, caller))
    turn.prompt.system = "\n\n".join(filter(None, parts))


def recall_rounds(turn: Turn) -> None:
    """The last rounds; with long memory, the summary and all that it does not cover yet."""
    config, count, summary = turn.config, turn.config.history_rounds, None
    if config.long_memory:
        summary, count = summaries.summary_for(turn.chat, turn.session), count + 2 * summaries.BLOCK
    earlier = rounds.rounds_before(turn.chat, turn.session, count)
    if summary:
        earlier = [stored for stored in earlier if int(stored.seq) > summary.up_to]
        turn.prompt.memory = summaries.as_prompt(summary)
        turn.background_sources.append(
            _source("memory", "A summary of earlier rounds", summary.text)
        )
    turn.prompt.rounds = [
        Round(
            stored.question,
            stored.answer,
            stored.id,
            permissions.trusted_notes(turn, stored.notes) if stored.notes else (),
            stored.inputs or {},
        )
        for stored in earlier
    ]
    turn.earlier_chats = [stored.id for stored in earlier]


def continue_after_tools(turn: Turn) -> None:
    """The caller has run its tools, so the chat is answered again, with their results."""
    chat, results = turn.chat, turn.request.tool_results
    if not results:
        return
    waiting = notes.awaiting_caller(chat.notes or ())
    if {call["id"] for call in waiting} != results.keys():
        expected = ", ".join(call["id"] for call in waiting) or "none"
        raise invalid(
            "tool results", f"there must be one for each call that is waiting: {expected}"
        )
    turn.carried_notes = [dict(note) for note in chat.notes or () if "step" in note]
    turn.carried_notes += [notes.result_note(call, results[call["id"]]) for call in waiting]
    turn.prompt.after, _ = notes.replayed(turn.carried_notes, chat.answer or "")
    callings = [message for message in turn.prompt.after if "tool_calls" in message]
    for (_, step), calling in zip(
        groupby(turn.carried_notes, lambda n: n["step"]), callings, strict=False
    ):
        next(step)["said"] = calling["content"]
    if chat.run and chat.run.reasoning:  # Kimi refuses a call that comes back without it
        callings[-1]["reasoning_content"] = chat.run.reasoning


def _check_files(request: TurnRequest) -> None:
    """Each file that the hub keeps or reads costs a process. An image that is only sent on does not."""
    if not all(url.startswith(("data:", "http://", "https://")) for url in request.images):
        raise invalid("files", "each must be a data: URL, or an http:// or https:// address")
    if any(len(url) > _MAX_ADDRESS_CHARS for url in request.images if url.startswith("http")):
        raise invalid("files", f"an address may be {_MAX_ADDRESS_CHARS} characters at most")
    inline = [u for u in request.images if request.remembers or not u.startswith("data:image/")]
    if len(inline) + len(request.attachments) > settings.HUB_MAX_FILES:
        limit = f"{settings.HUB_MAX_FILES} files (HUB_MAX_FILES)"
        raise Refusal(400, "too_many_files", f"A question may have {limit} at most.")


def _source(kind: str, title: str, text: str) -> dict[str, Any]:
    """Without its text, which is not for the user to read."""
    return {"kind": kind, "title": title, "text": "", "tokens": estimate_tokens(text), "cut": False}
