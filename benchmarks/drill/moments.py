"""What a server was doing at an instant. This aims a kill, and afterwards tells what it hit."""

from dataclasses import dataclass

from benchmarks.drill.journal import Response, ToolRun
from benchmarks.drill.turn import Turn

INSIDE_A_TOOL = "inside a tool"
BETWEEN_STEPS = "between steps"
WHILE_WAITING = "while a turn waited"
IN_THE_TEXT = "in the middle of the text"
AT_THE_LAST_BYTE = "at the vendor's last byte"
MOMENTS = (INSIDE_A_TOOL, BETWEEN_STEPS, WHILE_WAITING, IN_THE_TEXT, AT_THE_LAST_BYTE)
_LAST_BYTE_SECONDS = 0.02


@dataclass
class Activity:
    turns: list[Turn]
    responses: list[Response]
    tool_runs: list[ToolRun]

    def count(self, moment: str, server: str, *, since: float, at: float) -> int:
        """How many turns were at this moment, in the server's process that started at `since`."""
        responses = [r for r in self.responses if r.server == server and since < r.asked_at < at]
        if moment == INSIDE_A_TOOL:
            runs = [run for run in self.tool_runs if run.server == server]
            return len({run.order for run in runs if since < run.began_at < at < run.returned_at})
        if moment == BETWEEN_STEPS:  # The results are in, and the model has not gone on yet.
            return sum(r.step > 0 and at < min(r.first_byte_at, r.ended_at) for r in responses)
        if moment == IN_THE_TEXT:
            return sum(r.first_byte_at < at < r.ended_at for r in responses)
        if moment == AT_THE_LAST_BYTE:
            return sum(0 <= at - r.reported_at < _LAST_BYTE_SECONDS for r in responses)
        last = {r.turn: r for r in self.responses if r.asked_at < at}
        paused_here = {r.turn for r in responses if last[r.turn] is r}
        waits = [wait for turn in self.turns if turn.number in paused_here for wait in turn.waits]
        return sum(wait.began_at < at < wait.ended_at for wait in waits)
