"""The threads on which Python tools that are not async run.

Nothing can end a thread from outside, so a call that hangs keeps its thread after a stop or a
timeout. Each user therefore has only a share of the threads, and none keeps the process alive.
"""

import asyncio
import contextvars
import threading
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from django.db import connections

from agents.tools.tool import ToolError

THREADS_PER_USER = 8
THREADS_IN_ALL = 64


@dataclass(eq=False)
class _ThreadCall:
    user: Hashable
    work: Callable[[], Any]
    on_start: Callable[[], None] | None
    result: Future[Any] = field(default_factory=Future)
    is_abandoned: bool = False  # Its turn was stopped, or gave up waiting for it.


class ToolThreads:
    """Runs each call on a thread of its own. If none is free, a user's calls wait in order."""

    def __init__(
        self, *, per_user: int = THREADS_PER_USER, total_limit: int = THREADS_IN_ALL
    ) -> None:
        self._per_user = per_user
        self._total_limit = total_limit
        self._running: list[_ThreadCall] = []
        self._waiting: dict[Hashable, deque[_ThreadCall]] = {}
        self._lock = threading.Lock()

    async def run(
        self, user: Hashable, work: Callable[[], Any], on_start: Callable[[], None] | None = None
    ) -> Any:
        """Raises ToolError if the threads that it would have to wait for are all hanging.

        If `on_start` has not been called when this raises or is cancelled, `work` never runs.
        """
        # The context carries the trace and the request's id.
        call = _ThreadCall(user, partial(contextvars.copy_context().run, work), on_start)
        with self._lock:
            self._waiting.setdefault(user, deque()).append(call)
            self._serve(user)
        try:
            return await asyncio.wrap_future(call.result)
        except asyncio.CancelledError:
            self._abandon(call)
            raise

    def _abandon(self, call: _ThreadCall) -> None:
        with self._lock:
            call.is_abandoned = True
            call.result.cancel()  # This has no effect on a call that has started.
            if call in self._running:
                self._serve_everyone()
            elif call in self._waiting.get(call.user, ()):
                self._waiting[call.user].remove(call)
                self._serve(call.user)

    def _serve_everyone(self) -> None:
        for user in list(self._waiting):
            self._serve(user)

    def _serve(self, user: Hashable) -> None:
        """Start or fail as many of the user's waiting calls as need wait no longer."""
        queue = self._waiting[user]
        while queue:
            blocking = self._calls_that_block(user)
            if not all(call.is_abandoned for call in blocking):
                return
            call = queue.popleft()
            if not call.result.set_running_or_notify_cancel():
                continue
            if blocking:
                call.result.set_exception(_not_run(user, blocking))
            else:
                self._start(call)
        del self._waiting[user]

    def _calls_that_block(self, user: Hashable) -> list[_ThreadCall]:
        """Return the calls that this user must wait for, or none if a thread is free for the user."""
        own = [call for call in self._running if call.user == user]
        # The second half of the threads is kept for users who have none.
        share = self._per_user if len(self._running) < self._total_limit // 2 else 1
        if len(own) >= share:
            return own
        return list(self._running) if len(self._running) >= self._total_limit else []

    def _start(self, call: _ThreadCall) -> None:
        try:
            threading.Thread(target=self._work, args=(call,), name="tool", daemon=True).start()
        except RuntimeError:
            call.result.set_exception(
                ToolError("The tool was not run: no thread could be started.")
            )
        else:
            self._running.append(call)
            if call.on_start:
                call.on_start()

    def _work(self, call: _ThreadCall) -> None:
        try:
            try:
                value = call.work()
            finally:
                self._release(call)
        except BaseException as error:
            call.result.set_exception(_fit_for_event_loop(error))
        else:
            call.result.set_result(value)

    def _release(self, call: _ThreadCall) -> None:
        try:
            connections.close_all()
        finally:
            with self._lock:
                self._running.remove(call)
                self._serve_everyone()


def _not_run(user: Hashable, hanging: list[_ThreadCall]) -> ToolError:
    whose = "this user's" if all(call.user == user for call in hanging) else "the server's"
    return ToolError(
        f"The tool was not run: {len(hanging)} of {whose} earlier tool calls were stopped or timed "
        "out, and are still running. Try again when they have ended."
    )


def _fit_for_event_loop(error: BaseException) -> Exception:
    """SystemExit would end the server's event loop, and a future cannot carry StopIteration."""
    if isinstance(error, Exception) and not isinstance(error, StopIteration):
        return error
    wrapped = RuntimeError(f"The tool raised {type(error).__name__}.")
    return wrapped.with_traceback(error.__traceback__)
