"""The hub, asked through each of its other protocols."""

import uuid
from typing import Any

import aiohttp

from benchmarks.stack import OurHub

Json = dict[str, Any]


class Native(OurHub):
    def request(self, session: str, question: str) -> Json:
        body = {"agent": self.agent, "session": session, "content": question, "stream": True}
        return {"url": f"{self.server.url}/api/v1/chats", "headers": self.headers, "json": body}

    def text_of(self, event: Json) -> str:
        return event.get("text", "")


class Completions(OurHub):
    def request(self, session: str, question: str) -> Json:
        body = {
            "model": self.agent,
            "messages": [{"role": "user", "content": question}],
            "stream": True,
        }
        headers = self.headers | {"X-Session-Id": session}
        return {"url": f"{self.server.url}/v1/chat/completions", "headers": headers, "json": body}

    def text_of(self, event: Json) -> str:
        return "".join(choice["delta"].get("content") or "" for choice in event.get("choices", ()))


class Responses(OurHub):
    async def open_session(self, http: aiohttp.ClientSession, name: str) -> str:
        async with http.post(
            f"{self.server.url}/v1/conversations", headers=self.headers
        ) as response:
            return (await response.json())["id"]

    def request(self, session: str, question: str) -> Json:
        body = {"model": self.agent, "input": question, "conversation": session, "stream": True}
        return {"url": f"{self.server.url}/v1/responses", "headers": self.headers, "json": body}

    def text_of(self, event: Json) -> str:
        return event["delta"] if event.get("type") == "response.output_text.delta" else ""


class Vercel(OurHub):
    def request(self, session: str, question: str) -> Json:
        message = {
            "id": uuid.uuid4().hex,
            "role": "user",
            "parts": [{"type": "text", "text": question}],
        }
        url = f"{self.server.url}/vercel/{self.agent}/chat"
        return {"url": url, "headers": self.headers, "json": {"id": session, "messages": [message]}}

    def text_of(self, event: Json) -> str:
        return event.get("delta", "")


PROTOCOLS = {
    "`/api/v1/chats`": Native,
    "`/v1/chat/completions`": Completions,
    "`/v1/responses`": Responses,
    "Vercel AI SDK": Vercel,
}
