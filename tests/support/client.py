"""A client of the hub, over real HTTP."""

import json
import re
from contextlib import contextmanager
from dataclasses import dataclass

import httpx

ASK = "/ai-model-hub/ai/stream/chat"
CHATS = "/api/v1/chats"


@dataclass
class Event:
    name: str | None
    id: str | None
    data: dict


def events_of(response):
    """Server-sent events, as they arrive."""
    pending = b""
    for data in response.iter_bytes():
        *blocks, pending = (pending + data).split(b"\n\n")
        for block in blocks:
            fields = dict(line.split(": ", 1) for line in block.decode().split("\n"))
            if "data" in fields:
                payload = (
                    fields["data"] if fields["data"] == "[DONE]" else json.loads(fields["data"])
                )
                yield Event(fields.get("event"), fields.get("id"), payload)
    assert not pending


def text_of(events, name="delta"):
    return "".join(event.data["text"] for event in events if event.name == name)


def shown_text(events):
    """What a listener that honours `reset` has at the end."""
    text = ""
    for event in events:
        if event.name == "delta":
            text += event.data["text"]
        elif event.name == "reset":
            text = text[: event.data["length"]]
    return text


def read_until(events, text):
    """The events up to the one that completes this text."""
    seen = []
    while text_of(seen) != text:
        seen.append(next(events))
    return seen


class Answer:
    """A whole stream of the original protocol."""

    def __init__(self, response):
        assert response.status_code == 200, response.text
        self.frames = [event.data for event in events_of(response)]
        *self.pieces, self.end = self.frames
        assert {frame["code"] for frame in self.pieces} <= {"message"}
        self.text = "".join(frame["messages"][0]["content"] for frame in self.pieces)
        self.id, self.session = self.end["id"], self.end["session"]
        self.error = self.end.get("error", {}).get("code")


class Client(httpx.Client):
    def __init__(self, url, key=None, user=None):
        self.key = key
        headers = {"Authorization": key and f"Bearer {key}", "X-User": user and user.encode()}
        headers = {name: value for name, value in headers.items() if value}
        # Plain HTTP only, and loading certificates takes longer than most tests.
        super().__init__(base_url=url, headers=headers, timeout=60, verify=False)

    def as_user(self, name):
        return Client(self.base_url, self.key, name)

    def with_token(self, user="ann", **claims):
        made = self.post("/api/v1/tokens", json={"user": user, **claims})
        return Client(self.base_url, made.json()["token"])

    def upload(self, name, data, to="/api/v1/files"):
        return self.post(
            to, files={"file": (name, data.encode() if isinstance(data, str) else data)}
        )

    def try_ask(self, content="Q", agent="test", **fields):
        return self.post(ASK, json={"content": content, "agent": agent, **fields})

    def ask(self, content="Q", agent="test", **fields):
        return Answer(self.try_ask(content, agent, **fields))

    def try_chat(self, content="Q", agent="test", key=None, **fields):
        headers = {"Idempotency-Key": key} if key else {}
        return self.post(
            CHATS, json={"content": content, "agent": agent, **fields}, headers=headers
        )

    def chat(self, *arguments, **fields):
        response = self.try_chat(*arguments, **fields)
        assert response.status_code == (202 if fields.get("background") else 200), response.text
        return response.json()

    def begin(self, *arguments, **fields):
        """Start a turn, and return its address."""
        return f"{CHATS}/{self.chat(*arguments, background=True, **fields)['id']}"

    @contextmanager
    def listen(self, chat, after=None):
        headers = {"Last-Event-ID": after} if after else {}
        with self.stream("GET", f"{chat}/events", headers=headers) as response:
            assert response.status_code == 200, response.read()
            yield events_of(response)

    def events(self, chat, after=None):
        with self.listen(chat, after) as events:
            return list(events)

    def ask_streaming(self, content="Q", agent="test", **fields):
        return self.stream("POST", ASK, json={"content": content, "agent": agent, **fields})


class History:
    """The history service, as one of a tenant's users."""

    def __init__(self, client, user="ann"):
        self.client = client.as_user(user)

    def get(self, route, **query):
        return self._data(self.client.get(route, params=query))

    def post(self, route, **body):
        return self._data(self.client.post(route, json=body))

    def write(self, request, response="A", session="s", node="", **more):
        contents = {"requestContent": request, "responseContent": response}
        return self.post("/sessionCallback", sessionId=session, nodeId=node, **contents, **more)[
            "id"
        ]

    def messages(self, session="s", node="", route="/historyMessages"):
        return self.get(route, sessionId=session, nodeId=node)["messages"]

    def questions(self, *where, **options):
        return [message["content"] for message in self.messages(*where, **options)[::2]]

    def _data(self, response):
        body = response.json()
        assert (response.status_code, body["code"], body["message"]) == (200, 0, "OK")
        return body["data"]


def refusal(response):
    return response.status_code, response.json()["error"]["code"]


class AdminClient(Client):
    def submit(self, path, **fields):
        return self.post(path, data={**self.hidden_fields(path), **fields})

    def hidden_fields(self, path):
        found = re.findall(
            r'type="hidden" name="(csrfmiddlewaretoken|shown)" value="(.*?)"', self.get(path).text
        )
        return dict(found)
