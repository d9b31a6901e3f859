"""What one greedy user token can send: each kind of work, at its limit and just past it.

Each function sends one round of its kind, and returns the statuses. `benchmarks.bystander` repeats it.
"""

import asyncio
import base64
import io
import json
import os
import uuid
import zipfile
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import cache
from typing import Any

import aiohttp
from PIL import Image

MiB = 2**20
LONGEST_QUESTION = "😀" * 199_000  # 800 KB, in nearly as many characters as are allowed


class Greedy:
    """A user token, and the statuses that it has been given."""

    def __init__(self, http: aiohttp.ClientSession, url: str, token: str) -> None:
        self.http, self.url, self.statuses = http, url, Counter[int]()
        self.headers = {"Authorization": f"Bearer {token}"}
        self.session = uuid.uuid4().hex

    async def send(self, method: str, path: str, body: Any = None, **more: Any) -> bytes:
        headers = self.headers
        if body is not None:
            headers = headers | {"Content-Type": "application/json"}
            more["data"] = io.BytesIO(body if isinstance(body, bytes) else _json(body))
        try:
            async with self.http.request(method, self.url + path, headers=headers, **more) as got:
                self.statuses[got.status] += 1
                start = b""
                async for piece in got.content.iter_any():
                    start = start or piece
                return start
        except aiohttp.ClientError:  # A body past its limit is refused before it has all been sent.
            self.statuses[413] += 1
            return b""

    async def upload(self, name: str, data: bytes) -> list[str]:
        form = aiohttp.FormData()
        form.add_field("file", io.BytesIO(data), filename=name)
        answer = json.loads(await self.send("POST", "/api/v1/files", data=form) or "{}")
        return [answer["id"]] if "id" in answer else []

    async def ask(self, content: str = "Q", agent: str = "mock", **fields: Any) -> None:
        await self.send("POST", "/api/v1/chats", {"agent": agent, "content": content, **fields})

    async def add_items(self, body: bytes) -> None:
        await self.send("POST", f"/v1/conversations/{self.session}/items", body)


def _json(body: Any) -> bytes:
    return json.dumps(body, ensure_ascii=False).encode()


def _completion(messages: list[Any], **fields: Any) -> bytes:
    return _json({"model": "mock", "messages": messages, **fields})


def _ui_message(parts: list[Any]) -> bytes:
    return _json({"id": "SESSION", "messages": [{"id": "m", "role": "user", "parts": parts}]})


def _file_part(data: bytes, kind: str = "text/plain") -> dict[str, str]:
    return {"type": "file", "url": f"data:{kind};base64,{base64.b64encode(data).decode()}"}


def _noise(size: int) -> bytes:
    side = int((size / 3) ** 0.5)
    Image.frombytes("RGB", (side, side), os.urandom(3 * side * side)).save(
        png := io.BytesIO(), "PNG"
    )
    return png.getvalue()


def _zipped(size: int) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", "😀" + "a " * (size // 2))
    return packed.getvalue()


@cache
def bodies() -> dict[str, Any]:
    """Made once, before anything is timed."""
    user, assistant = {"role": "user", "content": "x"}, {"role": "assistant", "content": "y"}
    table = "|a" * 250 + "|\n" + "|-" * 250 + "|\n" + "|b|\n" * 255 + "\n"
    tool = {"type": "function", "function": {"name": "t", "description": "d" * 200}}
    texts = [
        table * 48,
        "*" * 2000 + "a" + "*" * 2000,
        "*a* " * 9900,
        "- a\n" * 9900,
        "x" * 100_001,
    ]
    return {
        "markdown": [_json({"texts": [text]}) for text in texts],
        "messages": [
            _completion([assistant | {"content": "y" * 900}, user] * 1000),
            _completion([assistant] * 2000 + [user]),
            _completion([assistant, user] * 1001),
            _completion([user | {"content": [{"type": "text", "text": "x"}] * 16_000}]),
            _completion([user], tools=[tool] * 8000),
        ],
        "json": [
            _completion([user], metadata=[[]] * (4 * MiB)),
            _completion([assistant | {"content": "狐" * (6 * MiB)}, user]),
            _completion([user | {"content": "x" * (21 * MiB)}]),
        ],
        "files": [_ui_message([_file_part(b"x")] * count) for count in (20, 2000)],
        "image": _ui_message([_file_part(_noise(14 * MiB), "image/png")]),
        "uploads": [
            ("a.txt", b"word " * (4 * MiB)),
            ("a.zip", _zipped(49 * MiB)),
            ("b.zip", _zipped(51 * MiB)),
            ("b.txt", b"word " * (5 * MiB)),
        ],
        "items": _json({"items": [{"role": "user", "content": LONGEST_QUESTION}] * 2}),
        "small items": _json({"items": [user] * 20}),
    }


async def spaces_in_a_file(user: Greedy) -> None:
    await user.ask(attachments=await user.upload("a.txt", b"a <" + b" " * 120_000 + b"b"))


async def markdown(user: Greedy) -> None:
    for body in bodies()["markdown"]:
        await user.send("POST", "/api/v1/markdown", body)


async def long_questions(user: Greedy) -> None:
    await user.ask(LONGEST_QUESTION, session=user.session)
    await user.ask("x" * 200_001)


async def messages_parts_and_tools(user: Greedy) -> None:
    for body in bodies()["messages"]:
        await user.send("POST", "/v1/chat/completions", body)


async def bodies_of_20_mb(user: Greedy) -> None:
    for body in bodies()["json"]:
        await user.send("POST", "/v1/chat/completions", body)


async def many_files(user: Greedy) -> None:
    for body in bodies()["files"]:
        await user.send(
            "POST", "/vercel/mock/chat", body.replace(b"SESSION", os.urandom(8).hex().encode())
        )


async def large_images(user: Greedy) -> None:
    session = uuid.uuid4().hex
    await user.send(
        "POST", "/vercel/mock/chat", bodies()["image"].replace(b"SESSION", session.encode(), 1)
    )
    await user.ask(session=session)


async def large_uploads(user: Greedy) -> None:
    for name, data in bodies()["uploads"]:
        await user.upload(name, data)


async def large_items(user: Greedy) -> None:
    await user.add_items(bodies()["items"])


async def small_items(user: Greedy) -> None:
    await user.add_items(bodies()["small items"])


async def forks_and_deletes(user: Greedy) -> None:
    copy = uuid.uuid4().hex
    await user.send("POST", f"/api/v1/sessions/{user.session}/fork", {"id": copy})
    await user.send("DELETE", f"/api/v1/sessions/{copy}")


async def exports_and_lists(user: Greedy) -> None:
    for path in (
        f"/api/v1/sessions/{user.session}/chats?limit=200",
        f"/v1/conversations/{user.session}/items?limit=100",
        f"/api/v1/sessions/{user.session}/export",
        f"/api/v1/sessions/{user.session}/export?format=markdown",
        f"/vercel/mock/chat/{user.session}/messages",
    ):
        await user.send("GET", path)


async def searches(user: Greedy) -> None:
    for words in ("😀", "😀" * 199 + "я", " ".join(map(str, range(66))), "x" * 201):
        await user.send("GET", "/api/v1/search", params={"q": words, "limit": 200})


async def hanging_tools(user: Greedy) -> None:
    asked = {"agent": "mock-hangs", "content": "Q", "background": True}
    chat = json.loads(await user.send("POST", "/api/v1/chats", asked))
    await asyncio.sleep(0.1)
    await user.send("POST", f"/api/v1/chats/{chat.get('id')}/stop")


async def small_requests(user: Greedy) -> None:
    await asyncio.gather(*(user.send("GET", "/api/v1/sessions") for _ in range(10)))


Kind = Callable[[Greedy], Awaitable[None]]

# Each kind, and what the same user stores first, so that there is something to work on.
KINDS: dict[Kind, tuple[Kind, ...]] = {
    spaces_in_a_file: (),
    markdown: (),
    long_questions: (),
    messages_parts_and_tools: (),
    bodies_of_20_mb: (),
    many_files: (),
    large_images: (),
    large_uploads: (),
    large_items: (),
    small_items: (),
    forks_and_deletes: (large_items,) * 20 + (small_items,) * 50,
    exports_and_lists: (large_items,) * 20 + (small_items,) * 50,
    searches: (large_items,) * 20 + (small_items,) * 50,
    hanging_tools: (),
    small_requests: (),
}
