"""A team's own steps in the pipeline, named by HUB_PIPELINE_STEPS."""

import logging
from functools import cache

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from agents.prompts.outgoing import Rewriter
from chats.store.outcome import Outcome
from chats.turn import Turn
from hub.base.plugins import instance_named, load_named

logger = logging.getLogger(__name__)


class Step(Rewriter):
    """One instance serves all turns, on several threads. The ORM may be used."""

    def before(self, turn: Turn) -> None:
        """Change `turn.prompt`, or raise Refusal. Nothing has been stored yet."""

    def after(self, turn: Turn, outcome: Outcome) -> None:
        """The turn has ended, in any state, and is committed."""


def run_before(turn: Turn) -> None:
    for step in configured():
        step.before(turn)


def run_after(turn: Turn, outcome: Outcome) -> None:
    for step in configured():
        try:
            step.after(turn, outcome)
        except Exception:  # The answer is stored, and a step's fault must not say otherwise.
            logger.exception("The step %s failed after chat %s", type(step).__name__, turn.chat)


def configured() -> list[Step]:
    return [_load(path) for path in settings.HUB_PIPELINE_STEPS]


@cache
def _load(path: str) -> Step:
    found = load_named("HUB_PIPELINE_STEPS", path)
    if not (isinstance(found, type) and issubclass(found, Step)):
        raise ImproperlyConfigured(
            f"HUB_PIPELINE_STEPS: {path} is not a subclass of chats.steps.Step"
        )
    step: Step = instance_named("HUB_PIPELINE_STEPS", path)
    return step
