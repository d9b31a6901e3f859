"""The drill's model. It finds its step in the request, and words each try of a step differently."""

import asyncio
import itertools
import json
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

import uvloop

from benchmarks import mock_vendor
from benchmarks.drill import journal
from benchmarks.drill.journal import INPUT_TOKENS, Response
from benchmarks.drill.script import ABORT, CUT, ERROR, REFUSAL, Script
from benchmarks.mock_vendor import HEAD, chunk, event

_PAUSE = 0.02
_SECONDS_BETWEEN_STEPS = 0.3  # This is long enough for a kill to be aimed at it.
_TOKENS_BEFORE_CALLS = 8
_SERVER_ERROR = b"HTTP/1.1 500 Internal Server Error\r\nContent-Length: 2\r\n\r\n{}"
_JOURNAL = Path(journal.VENDOR_FILE)

_ids = itertools.count(1)
_tries: Counter[tuple[int, int]] = Counter()

Json = dict[str, Any]


def _next_calls(script: Script, since_question: list[Json]) -> tuple[str, list[Json]]:
    """Returns how their ids begin, and the functions. There are none if it is time to answer."""
    steps = [message["tool_calls"] for message in since_question if "tool_calls" in message]
    scripted = [calls for calls in steps if calls[0]["id"].startswith("call")]
    if scripted and scripted[-1] is steps[-1]:
        # Though told not to, it makes a call once more if the outcome is unknown.
        told = {m["tool_call_id"]: m["content"] for m in since_question if m["role"] == "tool"}
        if unknown := [call for call in steps[-1] if "may or may not" in told[call["id"]]]:
            return "again", [call["function"] for call in unknown]
    step = len(scripted)
    names = script.steps[step] if step < len(script.steps) else []
    return "call", [
        {"name": name, "arguments": json.dumps({"order": script.order, "item": 10 * step + n})}
        for n, name in enumerate(names)
    ]


def _choice(delta: Json, finish: str | None = None) -> str:
    return event([{"index": 0, "delta": delta, "finish_reason": finish}])


def _last_events(response: Response, calls: list[Json]) -> str:
    if response.fault == ABORT:
        finish = _choice({}, "error")
    else:
        finish = _choice({"tool_calls": calls}, "tool_calls") if calls else _choice({}, "stop")
    usage = {
        "prompt_tokens": INPUT_TOKENS + response.id,
        "completion_tokens": response.output_tokens,
    }
    return finish + event([], usage=usage) + "data: [DONE]\n\n"


class Connection(mock_vendor.Connection):
    def on_header(self, name: bytes, value: bytes) -> None:
        if name.lower() == b"authorization":  # Each server has its own name for a key.
            self.server = value.decode().removeprefix("Bearer ")

    def on_message_complete(self) -> None:
        if self.body:
            self.responding = asyncio.create_task(self._respond(json.loads(self.body)["messages"]))
        else:
            super().on_message_complete()

    def connection_lost(self, error: Exception | None) -> None:
        if responding := getattr(self, "responding", None):
            responding.cancel()

    async def _respond(self, messages: list[Json]) -> None:
        asked = max(n for n, message in enumerate(messages) if message["role"] == "user")
        script, since_question = Script.of(messages[asked]["content"]), messages[asked + 1 :]
        step = sum(message["role"] == "assistant" for message in since_question)
        _tries[script.turn, step] += 1
        is_due = _tries[script.turn, step] == 1 or script.fault == REFUSAL
        number, (prefix, functions) = next(_ids), _next_calls(script, since_question)
        tokens = _TOKENS_BEFORE_CALLS if functions else script.tokens
        # The tries differ in length too, so that an offset into one does not fit another.
        pieces = [f" r{number}.{n}{'狐' * (1 + number % 3)}\n" for n in range(tokens)]
        response = Response(
            id=number,
            turn=script.turn,
            step=step,
            server=self.server,
            text="".join(pieces),
            has_calls=bool(functions),
            fault=script.fault if is_due and step == script.fault_step else "",
            output_tokens=tokens,
            asked_at=time.monotonic(),
        )
        calls = [
            {"index": n, "id": f"{prefix}_{number}_{n}", "type": "function", "function": function}
            for n, function in enumerate(functions)
        ]
        journal.append(_JOURNAL, **vars(response))
        try:
            await self._stream(response, pieces, calls)
        finally:
            journal.append(_JOURNAL, id=number, ended_at=time.monotonic())

    async def _stream(self, response: Response, pieces: list[str], calls: list[Json]) -> None:
        if response.fault in (ERROR, REFUSAL):
            self._write(_SERVER_ERROR)
            return
        await asyncio.sleep(_SECONDS_BETWEEN_STEPS if response.step else 0)
        self._write(HEAD % b"text/event-stream")
        journal.append(_JOURNAL, id=response.id, first_byte_at=time.monotonic())
        for piece in pieces[: len(pieces) // 2] if response.fault else pieces:
            self._write(chunk(_choice({"content": piece})))
            await asyncio.sleep(_PAUSE)
        if response.fault == CUT:
            self._write(chunk(""))
            return
        self._write(chunk(_last_events(response, calls)) + chunk(""))
        journal.append(_JOURNAL, id=response.id, reported_at=time.monotonic())

    def _write(self, data: bytes) -> None:
        if self.transport.is_closing():
            raise asyncio.CancelledError
        self.transport.write(data)


if __name__ == "__main__":
    uvloop.run(mock_vendor.serve(int(sys.argv[1]), Connection))
