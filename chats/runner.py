"""Run each turn as a task of the server's own, so that it outlives the request that began it."""

import asyncio
import logging

from agents.calling import ask
from chats.feed import Feed
from chats.models import State
from chats.process import SimpleContextProcess
from chats.turn import COMPLETED, INTERRUPTED, Ending, Turn, TurnRequest
from hub.base import database, tracing
from vendors.errors import VendorError

logger = logging.getLogger(__name__)

_FAULT = Ending(State.FAILED, "internal_error", "The hub had a fault. Its log has the cause.")


class LiveTurn:
    def __init__(self, turn: Turn) -> None:
        self.turn = turn
        self.feed = Feed(
            run_id=turn.run.pk, chat_id=turn.chat.chat_id, session_id=turn.chat.session_id
        )


class Runner:
    def __init__(self) -> None:
        self._process = SimpleContextProcess()
        self._tasks: set[asyncio.Task[None]] = set()

    def open(self) -> None:
        self._loop = asyncio.get_running_loop()

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def start(self, request: TurnRequest) -> LiveTurn:
        """Call this on a database thread. When it returns, the question is committed."""
        with tracing.span("execute_up"):
            live = LiveTurn(database.retrying(self._process.execute_up, request))
        self._loop.call_soon_threadsafe(self._launch, live)
        return live

    def _launch(self, live: LiveTurn) -> None:
        task = self._loop.create_task(self._run(live))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _run(self, live: LiveTurn) -> None:
        ending = await self._generate(live)
        with tracing.span("execute_down"):
            live.feed.end(await database.pool.run(self._process.execute_down, live.turn, ending))

    async def _generate(self, live: LiveTurn) -> Ending:
        turn = live.turn
        try:
            await ask(
                target=turn.target,
                prompt=turn.prompt,
                options=turn.config.options,
                reply=turn.reply,
                on_text=lambda chunk: live.feed.add(chunk.text, chunk.reasoning),
            )
        except VendorError as error:
            logger.warning("Chat %s failed at %s: %s", turn.chat, turn.reply.vendor, error.kind)
            return Ending(State.FAILED, error.kind, error.message, error.detail)
        except asyncio.CancelledError:
            return INTERRUPTED
        except Exception:
            logger.exception("Chat %s failed", turn.chat)
            return _FAULT
        return COMPLETED


runner = Runner()
