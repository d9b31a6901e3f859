"""A turn with `recover` that is ended from the database, after its process has lost it."""

import threading

from chats.models import Run
from chats.pipeline import take_up
from hub.base.database import atomically
from tests.support.client import read_until


def test_text_that_was_heard_and_never_stored_is_withdrawn(client, vendor):
    vendor.will("heard", rest := threading.Event())
    chat = client.begin(recover=True)
    with client.listen(chat) as events:
        read_until(events, "heard")

        def stop_after_a_crash():
            take_up.release(Run.objects.all())
            Run.objects.update(draft=None)  # It died before its first checkpoint.
            take_up.stop_if_idle(Run.objects.get().pk)

        atomically(stop_after_a_crash)
        rest.set()
        reset, stopped = events
    assert (reset.name, reset.data["length"]) == ("reset", 0)
    assert (stopped.name, stopped.data["answer"]) == ("stopped", "")
