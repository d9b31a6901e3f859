"""Prometheus metrics. With several workers, `serve` gives them a folder in which to sum these."""

import os
from pathlib import Path

import prometheus_client as prometheus
from prometheus_client import multiprocess

from chats.models import ACTIVE, Run, State

TURNS = prometheus.Counter("hub_turns", "Turns that have ended.", ["outcome"])
FIRST_TOKEN = prometheus.Histogram(
    "hub_first_token_seconds",
    "From the request to the vendor's first text.",
    buckets=(0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 60),
)
RUNNING = prometheus.Gauge(
    "hub_running_turns", "Turns that are running.", multiprocess_mode="livesum"
)
TOKENS = prometheus.Counter("hub_tokens", "Tokens used by turns.", ["kind"])
CACHE_READS = prometheus.Counter(
    "hub_history_cache_reads", "Reads of the history cache.", ["result"]
)

# Each label is created at once, so that the error rate is 0, and not missing, before the first
# error.
for _state in set(State) - set(ACTIVE):
    TURNS.labels(_state.value)


def count_ending(run: Run) -> None:
    TURNS.labels(run.state).inc()
    if run.first_token_ms is not None:
        FIRST_TOKEN.observe(run.first_token_ms / 1000)
    if usage := run.total_usage:
        TOKENS.labels("input").inc(usage.input_tokens)
        TOKENS.labels("output").inc(usage.output_tokens)


def exposition() -> bytes:
    if not (folder := os.environ.get("PROMETHEUS_MULTIPROC_DIR")):
        return prometheus.generate_latest()
    for file in Path(folder).glob("gauge_live*.db"):
        pid = int(file.stem.rpartition("_")[2])
        try:
            os.kill(pid, 0)
        except ProcessLookupError:  # A worker that was killed runs no turns.
            multiprocess.mark_process_dead(pid)
    registry = prometheus.CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)
    return prometheus.generate_latest(registry)
