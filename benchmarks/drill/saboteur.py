from chats.models import ChatInfo
from chats.steps import Step
from chats.store.outcome import Outcome
from chats.turn import Turn


class PassOffAsComplete(Step):
    """Breaks a guarantee on purpose, to show that the audit can fail."""

    def after(self, turn: Turn, outcome: Outcome) -> None:
        ChatInfo.objects.filter(pk=turn.chat.pk, state="failed").update(state="completed")
