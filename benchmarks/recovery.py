"""How soon a stop, a crash, a deploy and a decision take effect: `python -m benchmarks.recovery`."""

import itertools
import signal
import statistics
import time

from benchmarks import stack
from benchmarks.drill.deployment import AGENT_WITH_TOOLS, Deployment, deploy
from benchmarks.drill.script import Script
from tests.support.client import Client, read_until, text_of
from tests.support.fake_vendor import FakeVendor
from tests.support.processes import Hub, wait_for

PAUSE = 0.02
RESTARTS, DECISIONS = 3, 20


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


def stops_and_interruptions() -> list[list[str]]:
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
    return rows


def seconds_until_it_goes_on(deployment: Deployment, turn: int, signal_number: int) -> float:
    """From the signal to one server, until a listener on the other hears the step's new text."""
    first, second = deployment.servers.values()
    with Client(first.url, deployment.key) as here, Client(second.url, deployment.key) as there:
        chat = here.begin(Script(turn, turn, [], tokens=3000).question, "mock", recover=True)
        with there.listen(chat) as events:
            heard = []
            # The signal comes at another point of the leases' tick each time.
            while text_of(heard).count("\n") < 150 + 35 * (turn % RESTARTS):
                heard.append(next(events))
            signalled = time.monotonic()
            first.signal(signal_number)
            next(event for event in events if event.name == "reset")
            next(event for event in events if event.name == "delta")
            seconds = time.monotonic() - signalled
        there.post(f"{chat}/stop")
    first.popen.wait()
    first.start()
    return seconds


def decision_ms(deployment: Deployment, turn: int, asker: Client, decider: Client) -> float:
    """From sending an approval, until the first line of its tool runs."""
    waiting = asker.chat(Script(turn, turn, [["charge"]], tokens=1).question, AGENT_WITH_TOOLS)
    key = waiting["tool_calls"][0]["key"]
    sent = time.monotonic()
    decider.post(f"/api/v1/tool-calls/{key}/decision", json={"approve": True}).raise_for_status()
    decider.events(f"/api/v1/chats/{waiting['id']}")
    [run] = [run for run in deployment.tool_runs.read() if run.key == key]
    return (run.began_at - sent) * 1000


def resumptions() -> list[list[str]]:
    rows, turns = [], itertools.count()
    with deploy() as deployment:
        here, there = (Client(url, deployment.key) for url in deployment.urls)
        for where, decider in [("the same process", here), ("another process", there)]:
            times = [decision_ms(deployment, next(turns), here, decider) for _ in range(DECISIONS)]
            figure = f"{statistics.median(times):.0f} ms, {max(times):.0f} ms at worst"
            rows.append([f"after an approval to {where}, its tool begins", figure])
        for name, number in [("kill -9", signal.SIGKILL), ("SIGTERM", signal.SIGTERM)]:
            times = [
                seconds_until_it_goes_on(deployment, next(turns), number) for _ in range(RESTARTS)
            ]
            figure = f"{statistics.median(times):.1f} s, {max(times):.1f} s at worst"
            rows.append([f"after {name}, a turn with `recover` goes on elsewhere", figure])
    return rows


def main() -> None:
    stack.print_table(["what", "measured"], stops_and_interruptions() + resumptions())


if __name__ == "__main__":
    main()
