"""Between the pipeline's two halves: gather material, ask the model, and run the tools it calls."""

import asyncio
from dataclasses import replace

from django.conf import settings

from agents import notes
from agents.llm.failover import FailoverCall
from agents.notes import Note
from agents.prompts import outgoing
from agents.prompts.quotes import CUT_NOTICE, cut_to
from chats.pipeline.feed import Feed, Source
from chats.pipeline.retrieval import gather
from chats.turn import Turn
from hub.base import database, fair_share
from hub.base.errors import Refusal
from vendors.types import Chunk

_MAX_CALLS_PER_STEP = 16


class Answering:
    def __init__(self, turn: Turn, feed: Feed) -> None:
        self.turn, self.feed = turn, feed

    async def run(self) -> None:
        """Raises VendorError or Refusal."""
        turn = self.turn
        await fair_share.space_out_prompt(turn.prompt_bytes)
        if sources := await gather(turn) + turn.background_sources:
            self._note({"type": "sources", "sources": sources})
        if outgoing.is_rewritten():
            await database.bulk_pool.run(outgoing.rewrite_prompt, turn.prompt, turn.request.caller)
        for carried in turn.carried_notes:
            self._note(carried)
        first = 1 + max((note["step"] for note in turn.carried_notes), default=0)
        options, targets = turn.options, turn.targets
        max_steps = 0 if options.tool_choice == "none" else turn.config.max_tool_steps
        for steps_taken in range(max_steps + 1):
            if is_last := steps_taken == max_steps:
                options = replace(options, tool_choice="none")
            # Whoever began the answer goes on with it.
            targets = [
                await FailoverCall(turn.prompt, options, turn.reply, self._publish).ask(targets)
            ]
            if not turn.reply.attempts[-1].tool_calls:
                return
            if is_last:
                raise Refusal(
                    400,
                    "too_many_tool_steps",
                    f"The model still called tools after {steps_taken} steps.",
                )
            if not await self._take_step(first + steps_taken):
                return
            options = replace(options, tool_choice=None)  # a call that was forced has been made

    async def _take_step(self, step: int) -> bool:
        """False if a call is the caller's to run, which ends the turn."""
        attempt = self.turn.reply.attempts[-1]
        theirs, has_key = self.turn.request.tool_names, not self.turn.request.caller.is_stranger
        calls = [
            notes.call_note(call, step=step, by_caller=call.name in theirs, caller_has_key=has_key)
            for call in attempt.tool_calls
        ]
        for call in calls:
            self._note(call)
        ours = [call for call in calls if not call["by_caller"]]
        results = await asyncio.gather(
            *(self._run_tool(call, n, len(ours)) for n, call in enumerate(ours))
        )
        reasoning = {
            "reasoning_content": "".join(attempt.reasoning),
            "encrypted_content": attempt.encrypted_reasoning,
        }
        self.turn.prompt.after.append(
            notes.calling_message("".join(attempt.text), calls, **reasoning)
        )
        self.turn.prompt.after += map(notes.result_message, results)
        return len(ours) == len(calls)

    async def _run_tool(self, call: Note, number: int, of: int) -> Note:
        turn = self.turn
        if number < _MAX_CALLS_PER_STEP:
            text, is_error = await turn.toolbox.run(
                call["name"], call["arguments"], turn.request.caller
            )
        else:
            text, is_error = f"At most {_MAX_CALLS_PER_STEP} calls are run at once.", True
        result = notes.result_note(call, self._cut_to_fit(text, of), is_error=is_error)
        self._note(result)
        if outgoing.is_rewritten():
            sent = await database.bulk_pool.run(
                outgoing.rewritten_tool_text, text, turn.request.caller
            )
            return result | {"content": self._cut_to_fit(sent, of)}
        return result

    def _cut_to_fit(self, text: str, results: int) -> str:
        turn = self.turn
        kept = text[: settings.HUB_MAX_TOOL_RESULT_CHARS].encode(errors="replace").decode()
        if window := turn.prompt.window_for(turn.reply.attempts[-1].call.model):
            # Half, to leave room for more steps.
            kept = cut_to(kept, turn.prompt.room(window, turn.options.max_tokens) // (2 * results))
        return kept + CUT_NOTICE if len(kept) < len(text) else kept

    def _publish(self, chunk: Chunk) -> None:
        attempt = self.turn.reply.attempts[-1]
        self.feed.source = Source(attempt.vendor, attempt.call.model.name, attempt.response_id)
        self.feed.add(chunk.text, chunk.reasoning)

    def _note(self, note: Note) -> None:
        note = {**note, "at": self.feed.text.length}
        self.turn.reply.notes.append(note)
        self.feed.add_note(note)
