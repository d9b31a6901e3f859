"""Before the model is asked: read the turn's files and pages, and look in the agent's knowledge.

What came with earlier questions that are still in context is read again, with what room is left.
"""

import asyncio
from contextlib import suppress
from typing import Any

from agents import material
from agents.health import model_to_call
from agents.knowledge.models import KnowledgeBase
from agents.knowledge.search import search
from agents.material import Quote
from agents.reading import read_file
from agents.reading.pages import page_text
from chats import attachments
from chats.models import Attachment
from chats.turn import Turn
from hub.base import database
from hub.base.errors import Refusal

_MOST_EARLIER_IMAGES = 8


async def gather(turn: Turn) -> list[dict[str, Any]]:
    """Fill the prompt's material and images, and return its sources. Raises Refusal."""
    inputs, earlier = turn.chat.inputs or {}, [each.inputs for each in reversed(turn.prompt.rounds)]
    has_files = turn.request.images or any(
        each.get("files") or each.get("images") for each in (inputs, *earlier)
    )
    urls = [url for each in (inputs, *earlier) if (url := each.get("url"))]
    if not (has_files or urls or turn.config.knowledge_bases):
        return []
    now, before = await database.file_pool.run(_read_files, turn) if has_files else ([], [])
    for url in list(dict.fromkeys(urls))[:3]:
        is_asked_about = url == inputs.get("url")
        with suppress(() if is_asked_about else Refusal):  # type: ignore[arg-type]
            (now if is_asked_about else before).append(
                Quote("page", url, await page_text(url), {"url": url})
            )
    now += await _look_up(turn)
    material.share(before, material.share(now, _budget(turn)))
    quotes = now + [quote for quote in before if quote.text]
    turn.prompt.material = material.quoted(quotes)
    return [quote.as_source() for quote in quotes]


def _budget(turn: Turn) -> int:
    """Where there are rounds, they keep a quarter of the room."""
    window = model_to_call(turn.targets[0], turn.targets[0].endpoints[0]).window
    if window is None:
        return turn.config.material_tokens
    room = turn.prompt.room(window, turn.options.max_tokens)
    return min(turn.config.material_tokens, room * 3 // 4 if turn.prompt.rounds else room - 50)


def _read_files(turn: Turn) -> tuple[list[Quote], list[Quote]]:
    """Returns this question's texts and the earlier ones'. Images go to their own messages."""
    prompt, inline = turn.prompt, _take_inline_files(turn)
    lists = [
        (turn.chat.inputs or {}).get("files", []),
        *(each.inputs.get("files", []) for each in prompt.rounds),
    ]
    mine = Attachment.objects.filter(user=turn.request.caller.user_id).in_bulk(
        [f["id"] for each in lists for f in each]
    )

    def take(files: list[dict[str, str]], images: list[str], most_images: int) -> list[Quote]:
        quotes = []
        for attachment in filter(None, (mine.pop(file["id"], None) for file in files)):
            if not attachment.image_type:
                text, is_cut = attachments.beginning_of(attachment, turn.config.material_tokens * 4)
                quotes.append(Quote("file", attachment.name, text, {"file": attachment.pk}, is_cut))
            elif len(images) < most_images:
                images.append(attachments.as_data_url(attachment))
        return quotes

    now = inline + take(lists[0], prompt.images, len(mine) + len(prompt.images))
    before, room = [], _MOST_EARLIER_IMAGES
    for earlier in reversed(prompt.rounds):
        earlier.images = (
            list(earlier.inputs.get("images", ())) if turn.targets[0].vendor.fetches_images else []
        )
        before += take(earlier.inputs.get("files", []), earlier.images, room)
        room -= len(earlier.images)
    return now, before


def _take_inline_files(turn: Turn) -> list[Quote]:
    """Files that came inside the request become attachments, if the session is to remember them."""
    request, prompt = turn.request, turn.prompt
    inline = [url for url in prompt.images if url.startswith("data:")]
    if inline and request.remembers:
        kept = [
            attachments.add_attachment(request.caller, *attachments.from_data_url(url))
            for url in inline
        ]
        turn.chat.attachments.add(*kept)
        turn.chat.inputs = {**(turn.chat.inputs or {}), "files": [each.as_input() for each in kept]}
        prompt.images = [url for url in prompt.images if url not in inline]
        return []
    documents = [url for url in inline if not url.startswith("data:image/")]
    prompt.images = [url for url in prompt.images if url not in documents]
    files = map(attachments.from_data_url, documents)
    return [Quote("file", name, read_file(name, data).text) for name, data in files]


async def _look_up(turn: Turn) -> list[Quote]:
    config, agent = turn.config, turn.agent
    if not config.knowledge_bases:
        return []
    bases = await database.pool.run(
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
