"""Before the model is asked: read the turn's files and pages, and look in the agent's knowledge.

What came with earlier questions that are still in context is read again, with what room is left.
"""

import asyncio
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from django.conf import settings

from agents.extraction import read_file_async
from agents.extraction.pages import page_text
from agents.knowledge.models import KnowledgeBase
from agents.knowledge.search import search
from agents.llm.endpoint_health import model_to_call
from agents.prompts import outgoing
from agents.prompts.quotes import Quote, cut_to_fit, quoted
from chats.models import Attachment, ChatInfo, Run
from chats.pipeline import stored_request
from chats.store import attachments
from chats.turn import Turn
from hub.base import database
from hub.base.errors import Refusal
from hub.base.fair_share import give_way_between
from sessions.access import lock_session

_MAX_EARLIER_IMAGES = 8
_MAX_EARLIER_TEXTS = 40
_STOP_GRACE_SECONDS = 2


async def gather(turn: Turn) -> list[dict[str, Any]]:
    """Fill the prompt's material and images, and return its sources. Raises Refusal."""
    inputs, earlier = turn.chat.inputs or {}, [each.inputs for each in reversed(turn.prompt.rounds)]
    has_files = turn.request.supplied.images or any(
        each.get("files") or each.get("images") for each in (inputs, *earlier)
    )
    urls = [url for each in (inputs, *earlier) if (url := each.get("url"))]
    if not (has_files or urls or turn.config.knowledge_bases):
        return []
    now = await _take_inline_files(turn)
    stored, before = await database.bulk_pool.run(_read_files, turn) if has_files else ([], [])
    now += stored
    for url in list(dict.fromkeys(urls))[:3]:
        is_asked_about = url == inputs.get("url")
        with suppress(() if is_asked_about else Refusal):  # type: ignore[arg-type]
            (now if is_asked_about else before).append(
                Quote("page", url, await page_text(url), {"url": url})
            )
    now += await _look_up(turn)
    return await database.bulk_pool.run(_quote, turn, now, before)


def _quote(turn: Turn, now: list[Quote], before: list[Quote]) -> list[dict[str, Any]]:
    caller = turn.request.caller
    sent = [outgoing.rewritten_quote(quote, caller) for quote in give_way_between([*now, *before])]
    cut_to_fit(sent[len(now) :], cut_to_fit(sent[: len(now)], _budget(turn)))
    pairs = list(zip([*now, *before], sent, strict=True))
    kept = pairs[: len(now)] + [(quote, cut) for quote, cut in pairs[len(now) :] if cut.text]
    turn.prompt.material = quoted([cut for _, cut in kept])
    return [quote.as_source(sent=cut) for quote, cut in kept]


def _budget(turn: Turn) -> int:
    """Where there are rounds, they keep a quarter of the room."""
    window = turn.prompt.window_for(model_to_call(turn.targets[0], turn.targets[0].endpoints[0]))
    if window is None:
        return turn.config.material_tokens
    room = turn.prompt.room(window, turn.options.max_tokens)
    return min(turn.config.material_tokens, room * 3 // 4 if turn.prompt.rounds else room - 50)


def _read_files(turn: Turn) -> tuple[list[Quote], list[Quote]]:
    """Returns this question's texts and the earlier ones'. Images go to their own messages."""
    prompt = turn.prompt
    now: list[Quote] = []
    before: list[Quote] = []
    inputs = [turn.chat.inputs or {}, *(each.inputs for each in prompt.rounds)]
    ids = [file["id"] for each in inputs for file in each.get("files", ())]
    unread = Attachment.objects.filter(user=turn.request.caller.user_id).in_bulk(ids)

    def files_in(inputs: Any) -> list[Attachment]:
        """Return each file once, for the newest question that it came with."""
        return [unread.pop(file["id"]) for file in inputs.get("files", ()) if file["id"] in unread]

    images_left, bytes_left = _MAX_EARLIER_IMAGES, settings.HUB_MAX_MEDIA_BODY_BYTES
    for attachment in files_in(inputs[0]):
        attachments.require_whole(attachment)
        if attachment.image_type:
            prompt.images.append(attachments.as_data_url(attachment))
            bytes_left -= attachment.size
        else:
            now.append(_quote_of(turn, attachment))
    for earlier in reversed(prompt.rounds):
        if turn.targets[0].vendor.fetches_images:
            earlier.images = list(earlier.inputs.get("images", ()))[:images_left]
            images_left -= len(earlier.images)
        for attachment in files_in(earlier.inputs):
            if not attachment.image_type:
                if len(before) < _MAX_EARLIER_TEXTS and attachments.is_whole(attachment):
                    before.append(_quote_of(turn, attachment))
            elif (
                images_left > 0
                and attachment.size <= bytes_left
                and attachments.is_whole(attachment)
            ):
                earlier.images.append(attachments.as_data_url(attachment))
                images_left, bytes_left = images_left - 1, bytes_left - attachment.size
    return now, before


def _quote_of(turn: Turn, attachment: Attachment) -> Quote:
    text, is_cut = attachments.read_text_start(attachment, turn.config.material_tokens * 4)
    return Quote("file", attachment.name, text, {"file": attachment.pk}, is_cut)


async def _take_inline_files(turn: Turn) -> list[Quote]:
    """Files that came inside the request become attachments, if the session is to remember them."""
    prompt, quotes = turn.prompt, []
    inline = [url for url in prompt.images if url.startswith("data:")]
    if inline and turn.request.supplied.remembers:
        await _attach_despite_a_stop(turn, inline)
        prompt.images = [url for url in prompt.images if not url.startswith("data:")]
        return []
    max_bytes = turn.config.material_tokens * 4
    for url in (url for url in inline if not url.startswith("data:image/")):
        file = await database.bulk_pool.run(attachments.from_data_url, url)
        with await read_file_async(file) as reading:
            is_cut = reading.utf8.size > max_bytes
            quotes.append(Quote("file", reading.name, reading.text(max_bytes), is_cut=is_cut))
        prompt.images.remove(url)
    return quotes


async def _attach_despite_a_stop(turn: Turn, urls: list[str]) -> None:
    """A question that is stopped at once keeps its files, unless they are slow to read."""
    attaching = asyncio.create_task(_attach(turn, urls))
    try:
        await asyncio.shield(attaching)
    except asyncio.CancelledError:
        with suppress(TimeoutError, Refusal):
            await asyncio.wait_for(attaching, _STOP_GRACE_SECONDS)
        raise


async def _attach(turn: Turn, urls: list[str]) -> None:
    """Attach all of them or none. They are read one by one, so that a stop ends only one reader."""
    kept: list[Attachment] = []
    try:
        for url, name in zip_longest(urls, turn.request.supplied.file_names, fillvalue=""):
            file = await database.bulk_pool.run(attachments.from_data_url, url, name)
            kept.append(await attachments.add_attachment(turn.request.caller, file))
        await database.bulk_pool.run(database.atomically, lambda: turn.chat.attachments.add(*kept))
    except BaseException:
        unused = Attachment.objects.filter(pk__in=[attachment.pk for attachment in kept])
        database.bulk_pool.run(attachments.delete_attachments, unused)
        raise
    inputs = turn.chat.inputs or {}
    files = [*inputs.get("files", ()), *(each.as_input() for each in kept)]
    turn.chat.inputs = {**inputs, "files": files}
    await database.bulk_pool.run(database.atomically, _save_inputs, turn, urls)


def _save_inputs(turn: Turn, attached: list[str]) -> None:
    """With its files stored apart, the request is small, and a resumed turn does not attach them again."""
    supplied = turn.request.supplied
    addresses = [url for url in supplied.images if url not in attached]
    supplied = replace(supplied, images=addresses, file_names=())
    turn.request = replace(turn.request, supplied=supplied)
    lock_session(turn.session.pk)
    turn.run.request = stored_request.if_small(turn)
    ours = Run.objects.filter(pk=turn.run.pk, revision=turn.progress.revision)
    if ours.update(request=turn.run.request) and turn.request.delivery.store:
        # A first answer's chat gets them now: the turn may wait, or be ended by another process.
        ChatInfo.objects.filter(pk=turn.chat.pk, run=turn.run.pk).update(inputs=turn.chat.inputs)


async def _look_up(turn: Turn) -> list[Quote]:
    config, agent = turn.config, turn.agent
    if not config.knowledge_bases:
        return []
    bases = await database.bulk_pool.run(
        list, KnowledgeBase.objects.filter(tenant=agent.tenant_id, pk__in=config.knowledge_bases)
    )
    asking: dict[str, Any] = {
        "limit": config.knowledge_passages,
        "caller": turn.request.caller,
        "agent_id": agent.agent_id,
    }
    found = await asyncio.gather(*(search(base, turn.prompt.question, **asking) for base in bases))
    hits = sorted((hit for hits in found for hit in hits), key=lambda hit: -hit.score)[
        : config.knowledge_passages
    ]
    return [
        Quote("knowledge", hit.document, hit.text, {"document": hit.document_id}) for hit in hits
    ]
