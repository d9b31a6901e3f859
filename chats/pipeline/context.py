"""From a request, its agent and the session's rounds to a prompt."""

from collections.abc import Mapping
from typing import Any

from django.conf import settings

from agents.extraction.addresses import checked_url
from agents.models import Skill
from agents.prompts import outgoing, variables
from agents.prompts.prompt import Round, estimate_tokens
from chats.pipeline import permissions, tool_context
from chats.store import rounds, summaries
from chats.store.attachments import access_attachments
from chats.store.rounds_cache import StoredRound
from chats.turn import Turn, TurnRequest
from hub.base.errors import Refusal, invalid
from vendors.parts import Message
from vendors.wires.chat_messages import message_from_json, message_json

_MAX_ADDRESS_CHARS = 8192


def take_inputs(turn: Turn) -> None:
    """Note what came with the question. A re-answer keeps the old inputs unless it has new ones."""
    request, config, inputs = turn.request, turn.config, dict(turn.chat.inputs or {})
    if (request.attachments or request.supplied.images) and not config.attachments:
        raise Refusal(
            400, "attachments_off", "This agent takes no attachments.", field="attachments"
        )
    if request.url and not config.web_pages:
        raise Refusal(400, "web_pages_off", "This agent reads no web pages.", field="url")
    _check_files(request)
    if request.supplied.images or request.re_answer.replaces_files:
        inputs.pop("files", None)
        inputs.pop("images", None)
    turn.attachments = access_attachments(request.caller, list(request.attachments))
    new = {
        "variables": permissions.variables_for(turn, inputs.get("variables", {})),
        "files": [attachment.as_input() for attachment in turn.attachments],
        "url": request.url and str(checked_url(request.url)),
        "before": request.supplied.remembers and list(map(message_json, request.supplied.before)),
        "images": request.supplied.remembers
        and [url for url in request.supplied.images if not url.startswith("data:")],
    }
    inputs |= {name: value for name, value in new.items() if value}
    turn.chat.inputs = inputs or None


def add_callers_messages(turn: Turn) -> None:
    supplied, inputs = turn.request.supplied, turn.chat.inputs or {}
    turn.prompt.before = [m for m in supplied.before if not m.is_empty] or _history_in(inputs)
    turn.prompt.images = list(supplied.images or inputs.get("images", ()))
    turn.prompt.after = list(supplied.after)


def write_system_prompt(turn: Turn) -> None:
    """Join the agent's own prompt, its skills and the caller's instructions, in that order."""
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
    parts.append(outgoing.rewritten(turn.request.supplied.instructions, caller))
    turn.prompt.system = "\n\n".join(filter(None, parts))


def recall_rounds(turn: Turn) -> None:
    """Add the last rounds. With long memory, add the summary and all that it does not cover yet."""
    config, count, summary = turn.config, turn.config.history_rounds, None
    if config.long_memory:
        summary = summaries.summary_for(turn.chat, turn.session)
        count += 2 * summaries.ROUNDS_PER_BLOCK
    earlier = rounds.rounds_before(turn.chat, turn.session, count)
    if summary:
        earlier = [stored for stored in earlier if int(stored.seq) > summary.up_to]
        turn.prompt.memory = summaries.as_prompt(summary)
        turn.background_sources.append(
            _source("memory", "A summary of earlier rounds", summary.text)
        )
    turn.prompt.rounds = [_round(stored) for stored in earlier]
    turn.earlier_chats = [stored.id for stored in earlier]
    if turn.session.has_tool_calls:
        # A turn that failed is no round, so it is looked for as far back as the rounds reach.
        reach = int(earlier[0].seq) - 1 if earlier and len(earlier) == count else 0
        places = [int(stored.seq) for stored in earlier]
        tool_context.add_calls_to_rounds(
            turn, places, max(reach, summary.up_to if summary else 0), count
        )
        tool_context.recall_own_calls(turn)


def _round(stored: StoredRound) -> Round:
    inputs = stored.inputs or {}
    return Round(
        stored.question, stored.answer, stored.id, before=_history_in(inputs), inputs=inputs
    )


def _history_in(inputs: Mapping[str, Any]) -> list[Message]:
    """A caller's own history is kept with its question, as the JSON of Chat Completions."""
    if "before" not in inputs:
        return []
    messages = map(message_from_json, inputs["before"])
    return [message for message in messages if not message.is_empty]


def _check_files(request: TurnRequest) -> None:
    """Each file that the hub keeps or reads costs a process. An image that is only sent on does not."""
    if not all(url.startswith(("data:", "http://", "https://")) for url in request.supplied.images):
        raise invalid("files", "each must be a data: URL, or an http:// or https:// address")
    if any(
        len(url) > _MAX_ADDRESS_CHARS for url in request.supplied.images if url.startswith("http")
    ):
        raise invalid("files", f"an address may be {_MAX_ADDRESS_CHARS} characters at most")
    inline = [
        u
        for u in request.supplied.images
        if request.supplied.remembers or not u.startswith("data:image/")
    ]
    if len(inline) + len(request.attachments) > settings.HUB_MAX_FILES:
        limit = f"{settings.HUB_MAX_FILES} files (HUB_MAX_FILES)"
        raise Refusal(400, "too_many_files", f"A question may have {limit} at most.")


def _source(kind: str, title: str, text: str) -> dict[str, Any]:
    """The source leaves out its text, which is not for the user to read."""
    return {"kind": kind, "title": title, "text": "", "tokens": estimate_tokens(text), "cut": False}
