"""How soon a stop and a crash take effect: `python -m benchmarks.recovery`."""

import statistics
import time

from benchmarks import stack
from tests.support.client import Client, read_until, text_of
from tests.support.fake_vendor import FakeVendor
from tests.support.processes import Hub, wait_for

PAUSE = 0.02


def stop_ms(vendor: FakeVendor, owner: Client, stopper: Client, text: str) -> float:
    vendor.reset()
    vendor.will(*filter(None, [text]), 60)
    chat = owner.begin(agent="3")
    with owner.listen(chat) as events:
        read_until(events, text)
    wait_for(lambda: vendor.calls)
    began = time.monotonic()
    stopper.post(f"{chat}/stop")
    return (wait_for(lambda: vendor.last.closed_at) - began) * 1000


def main() -> None:
    vendor, rows = FakeVendor(), []
    with (
        stack.services(pinned=False) as around,
        stack.our_hub(around, **vendor.environment) as hub,
        Hub(hub.server.folder, env=hub.server.env) as second,
    ):
        here, there = Client(hub.server.url, hub.key), Client(second.url, hub.key)
        for where, stopper in [("the same process", here), ("another process", there)]:
            times = [stop_ms(vendor, here, stopper, text) for text in ["", "text"] * 25]
            figure = f"{statistics.median(times):.0f} ms, {max(times):.0f} ms at worst"
            rows.append([f"stop from {where} closes the vendor's connection", figure])
        vendor.will(*["x", PAUSE] * 3000)
        with there.listen(here.begin(agent="3")) as events:
            heard = []
            while len(text_of(heard)) < 350:
                heard.append(next(events))
            hub.server.kill()
            killed = time.monotonic()
            heard += events
        lost = (len(text_of(heard)) - len(heard[-1].data["answer"])) * PAUSE
        rows.append(
            [
                f"after kill -9, listeners are told `{heard[-1].name}`",
                f"{time.monotonic() - killed:.0f} s",
            ]
        )
        rows.append(["text that was heard and not stored", f"{lost:.1f} s"])
    stack.print_table(["what", "measured"], rows)


if __name__ == "__main__":
    main()
