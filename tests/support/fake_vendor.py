"""All five vendors, as one HTTP server on loopback that a test can script."""

import asyncio
import json
import socket
import struct
import threading
import time
from collections import deque
from dataclasses import dataclass, field

from aiohttp import web

from tests.support import vendor_rules

# A script is a list of steps. A string is a piece of text; bytes go out as they are; a number is a
# pause in seconds; a dict is one event; a threading.Event is waited for. And:
RESET = object()  # break the connection
CUT = object()  # close the connection in the middle of the response
CLOSE = object()  # end the response cleanly, with no finish reason
MEANINGS = [("car", "automobile"), ("dog", "hound")]
USAGE = {"prompt_tokens": 11, "completion_tokens": 7}


@dataclass
class Think:
    text: str


@dataclass
class Calls:
    """Tool calls, each a name and its arguments, in the same delta as `text`."""

    calls: list[tuple[str, dict | str]]
    text: str = ""


@dataclass
class Headers:
    """Of the response, before its first byte."""

    values: dict


@dataclass
class Forever:
    """One step, again and again, until the hub hangs up."""

    step: object
    pause: float = 0.01


@dataclass
class Status:
    """Of the response, before its first byte."""

    code: int


@dataclass
class Finish:
    reason: str = "stop"


@dataclass
class Refuse:
    status: int
    body: dict | str
    headers: dict = field(default_factory=dict)


@dataclass
class Received:
    vendor: str
    headers: dict
    body: dict
    at: float = field(default_factory=time.monotonic)
    closed_at: float | None = None

    @property
    def texts(self):
        return [message.get("content") for message in self.body["messages"]]


class FakeVendor:
    def __init__(self):
        self.calls, self._scripts = [], deque()
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
        self._loop = asyncio.new_event_loop()
        app = web.Application(client_max_size=2**26)
        app.router.add_post("/{vendor}/v1/chat/completions", self._chat)
        app.router.add_post("/{vendor}/api/chat", self._chat)
        app.router.add_post("/{vendor}/v1/embeddings", self._embed)
        app.router.add_post("/{vendor}/api/embed", self._embed)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1)
        self._loop.run_until_complete(self._runner.setup())
        self._loop.run_until_complete(web.SockSite(self._runner, self._listener).start())
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def close(self):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)

    def url(self, vendor):
        address = f"http://127.0.0.1:{self._listener.getsockname()[1]}/{vendor}"
        return address if vendor == "ollama" else f"{address}/v1"

    @property
    def environment(self):
        urls = {f"{name.upper()}_BASE_URL": self.url(name) for name in vendor_rules.MODELS}
        return urls | {
            f"{name.upper()}_KEY": vendor_rules.key_of(name) for name in vendor_rules.MODELS
        }

    @property
    def last(self):
        return self.calls[-1]

    def will(self, *steps, times=1):
        """Script the next call. With no script, the answer is "re: " and the question."""
        self._scripts.extend([steps] * times)

    def reset(self):
        self.calls.clear()
        self._scripts.clear()

    async def _chat(self, request):
        call = Received(request.match_info["vendor"], dict(request.headers), await request.json())
        self.calls.append(call)
        try:
            if refusal := vendor_rules.refusal(call.vendor, request.headers, call.body):
                return web.json_response(refusal[1], status=refusal[0])
            steps = self._scripts.popleft() if self._scripts else ("re: ", str(call.texts[-1]))
            return await self._play(request, call, steps)
        finally:
            call.closed_at = time.monotonic()

    async def _embed(self, request):
        """Words of one meaning share a dimension, and no other word has any."""
        call = Received(request.match_info["vendor"], dict(request.headers), await request.json())
        self.calls.append(call)
        texts = call.body["input"]
        if call.body["model"] == "test-scripted":
            return await self._play(request, call, self._scripts.popleft())
        if (
            not call.body["model"].startswith("test")
            or len(texts) > vendor_rules.EMBEDDING_BATCH[call.vendor]
        ):
            return web.json_response(
                vendor_rules.error("no such model, or too many inputs"), status=400
            )
        if call.body["model"] == "test-small" and max(map(len, texts)) > 300:
            refusal = {"error": "the input length exceeds the context length"}
            return web.json_response(refusal, status=400)
        vectors = [
            [0.01, *(sum(word in text for word in meaning) for meaning in MEANINGS)]
            for text in texts
        ]
        data = [{"index": n, "embedding": vector} for n, vector in enumerate(vectors)]
        return web.json_response({"data": data[::-1], "usage": USAGE, "embeddings": vectors})

    async def _play(self, request, call, steps):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        for step in (*steps, Finish()):
            if isinstance(step, Refuse):
                text = step.body if isinstance(step.body, str) else json.dumps(step.body)
                return web.Response(text=text, status=step.status, headers=step.headers)
            if isinstance(step, Headers):
                response.headers.update(step.values)
            elif isinstance(step, Status):
                response.set_status(step.code)
            elif isinstance(step, Forever):
                await response.prepare(request)
                while True:
                    await response.write(_encode(call, step.step))
                    await asyncio.sleep(step.pause)
            elif isinstance(step, int | float):
                await asyncio.sleep(step)
            elif isinstance(step, threading.Event):
                while not step.is_set():  # noqa: ASYNC110 - it is set from another thread
                    await asyncio.sleep(0.005)
            elif step is CUT:
                request.transport.close()
                break
            elif step is RESET:
                linger = socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
                request.transport.get_extra_info("socket").setsockopt(*linger)
                request.transport.abort()
                break
            else:
                await response.prepare(request)
                if step is not CLOSE:
                    await response.write(_encode(call, step))
                if step is CLOSE or isinstance(step, Finish):
                    break
        return response


def _encode(call, step):
    if isinstance(step, bytes):
        return step
    if call.vendor == "ollama":
        return _as_bytes(json.dumps(_ollama_line(step), ensure_ascii=False) + "\n")
    events = [json.dumps(event, ensure_ascii=False) for event in _openai_events(call, step)]
    events += ["[DONE]"] * isinstance(step, Finish)
    return _as_bytes("".join(f"data: {event}\n\n" for event in events))


def _as_bytes(json_text):
    """Half of a surrogate pair goes out as JSON's escape for it."""
    return json_text.encode(errors="backslashreplace")


def _ollama_line(step):
    match step:
        case str():
            return {"message": {"role": "assistant", "content": step}, "done": False}
        case Think():
            return {"message": {"content": "", "thinking": step.text}, "done": False}
        case Calls():
            calls = [{"function": {"name": name, "arguments": given}} for name, given in step.calls]
            return {"message": {"content": step.text, "tool_calls": calls}, "done": False}
        case Finish():
            counts = {"prompt_eval_count": 11, "eval_count": 7}
            return {"message": {"content": ""}, "done": True, "done_reason": step.reason, **counts}
    return step


def _openai_events(call, step):
    def event(delta, **choice):
        return {"id": "resp-1", "choices": [{"index": 0, "delta": delta, **choice}], "usage": None}

    match step:
        case str():
            return [event({"content": step}, finish_reason=None)]
        case Think():
            return [event({"content": None, "reasoning_content": step.text})]
        case Calls():
            # In Aliyun's way, the hardest: later fragments have an empty id, and may have null.
            fragments = [
                {
                    "index": n,
                    "id": f"call_{n}" * (part == 0),
                    "function": {"name": name if part == 0 else None, "arguments": piece},
                }
                for part in range(3)
                for n, (name, given) in enumerate(step.calls)
                for whole in [given if isinstance(given, str) else json.dumps(given)]
                for piece in [(whole[:4], None, whole[4:])[part]]
            ]
            first = event(
                {
                    "content": step.text,
                    "tool_calls": fragments[:1],
                    "encrypted_content": "sig" * (call.vendor == "doubao"),
                }
            )
            return [first, *(event({"tool_calls": [each]}) for each in fragments[1:])]
        case Finish() if call.vendor == "moonshot":
            return [event({}, finish_reason=step.reason, usage=USAGE)]
        case Finish():
            asked = call.body.get("stream_options", {}).get("include_usage")
            usage = [{"id": "resp-1", "choices": [], "usage": USAGE}] if asked else []
            return [event({}, finish_reason=step.reason), *usage]
    return [step]
