"""A question says what the model is to do, so the vendor needs nothing but the request."""

import json
import random
import re
from dataclasses import asdict, dataclass, replace

# Each is a turn's steps, and a step is the tools that it calls in parallel.
_TOOL_STEPS = [
    [["ship"]],
    [["ship"], ["notify"]],
    [["ship", "notify", "ship"]],
    [["check_stock"]],
    [["check_stock", "ship"], ["check_stock"], ["notify"]],
    [["charge"]],
    [["refund"]],
    [["charge", "refund", "ship"]],
    [["ship"], ["charge"], ["refund", "check_stock"]],
]

# These happen at the first try of a step.
CUT = "cut"  # The stream ends in the middle of the text.
ABORT = "abort"  # The same, but with the finish reason "error" and with its usage.
ERROR = "error"  # The status is 500.
# This is a 500 at every try. It is no break that a turn could recover from.
REFUSAL = "refusal"


@dataclass(frozen=True)
class Script:
    turn: int
    order: int  # The tools are given this. It is the same for all answers of one chat.
    steps: list[list[str]]
    tokens: int  # The step that answers has this many.
    fault: str = ""
    fault_step: int = 0

    @classmethod
    def of(cls, question: str) -> "Script":
        return cls(**json.loads(re.findall(r"<script>(.*?)</script>", question)[-1]))

    @property
    def question(self) -> str:
        return f"<script>{json.dumps(asdict(self))}</script> Tell me more."


def draw_script(dice: random.Random, turn: int, *, recover: bool, earlier: Script | None) -> Script:
    """A re-answer makes the same calls as the `earlier` answer, as a careless model would."""
    # A few are long enough to be checkpointed.
    tokens = 300 if dice.random() < 0.05 else dice.randint(10, 60)
    if earlier:
        script = Script(turn, earlier.order, earlier.steps, tokens)
    else:
        script = Script(turn, turn, dice.choice(_TOOL_STEPS) if dice.random() < 0.5 else [], tokens)
    if dice.random() >= 0.2:
        return script
    fault = dice.choice([CUT, ABORT, ERROR] if recover else [CUT, ABORT, ERROR, REFUSAL])
    after_a_tool = dice.randint(1, len(script.steps)) if script.steps else 0
    return replace(script, fault=fault, fault_step=after_a_tool)
