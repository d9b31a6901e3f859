"""How well and how fast knowledge is found: `python -m benchmarks.retrieval FOLDER`.

The folder holds files of XQuAD (Artetxe, Ruder and Yogatama, 2019), such as xquad.en.json.
"""

import json
import random
import re
import statistics
import sys
import time
from pathlib import Path
from typing import Any

from benchmarks import stack
from tests.support.client import Client
from tests.support.models import EMBEDDING, downloaded
from tests.support.processes import Ollama, wait_for

BASES = "/api/v1/knowledge-bases"
HYBRID = {"vendor": "ollama", "model": "mini"}
MOCK = {"vendor": "chatgpt", "model": "mock"}


def fill(client: Client, texts: list[str], embedding: dict[str, str] | None) -> str:
    base = (
        f"{BASES}/{client.post(BASES, json={'name': 'XQuAD', 'embedding': embedding}).json()['id']}"
    )
    for number, text in enumerate(texts):
        client.upload(f"{number}.txt", text, f"{base}/documents").raise_for_status()

    def is_done() -> bool:
        time.sleep(1)
        documents = client.get(f"{base}/documents?limit=200").json()["results"]
        if errors := {each["error"] for each in documents} - {""}:
            raise RuntimeError(errors)
        return all(each["state"] == "ready" for each in documents)

    wait_for(is_done, 900)
    return base


def ask(client: Client, base: str, question: str) -> tuple[list[str], float]:
    began = time.perf_counter()
    hits = client.post(f"{base}/search", json={"query": question, "limit": 5}).json()["results"]
    return [hit["document"] for hit in hits], (time.perf_counter() - began) * 1000


def accuracy(client: Client, paragraphs: list[Any], embedding: dict[str, str] | None) -> str:
    base = fill(client, [paragraph["context"] for paragraph in paragraphs], embedding)
    found = [
        (f"{number}.txt", ask(client, base, each["question"])[0])
        for number, paragraph in enumerate(paragraphs)
        for each in paragraph["qas"]
    ]
    return " / ".join(
        f"{100 * sum(right in hits[:n] for right, hits in found) / len(found):.1f}" for n in (1, 5)
    )


def speed(client: Client, paragraphs: list[Any], embedding: dict[str, str] | None) -> str:
    """On 100,000 passages of 700 characters, made of the paragraphs' sentences in a seeded order."""
    sentences = [
        s for paragraph in paragraphs for s in re.findall(r".+?[.。]", paragraph["context"])
    ]
    choose = random.Random(1).choices
    texts = [
        "\n\n".join("".join(choose(sentences, k=30))[:700] for _ in range(5000)) for _ in range(20)
    ]
    base = fill(client, texts, embedding)
    first, *times = (
        ask(client, base, paragraph["qas"][0]["question"])[1] for paragraph in paragraphs
    )
    return f"{statistics.median(times):.0f} / {max(times):.0f} (first: {first / 1000:.0f} s)"


def main() -> None:
    rows = []
    with stack.services(pinned=False) as around, Ollama(around.folder / "ollama") as ollama:
        ollama.create("mini", downloaded(EMBEDDING))
        with stack.our_hub(around, OLLAMA_BASE_URL=ollama.url) as hub:
            client = Client(hub.server.url, hub.key)
            client.timeout = 300
            for path in sorted(Path(sys.argv[1]).glob("xquad.*.json")):
                paragraphs = [
                    p
                    for article in json.loads(path.read_bytes())["data"]
                    for p in article["paragraphs"]
                ]
                scores = [accuracy(client, paragraphs, embedding) for embedding in (None, HYBRID)]
                rows.append(
                    [path.name, *scores, *(speed(client, paragraphs, e) for e in (None, MOCK))]
                )
    header = [
        "keywords, first / top 5 %",
        "hybrid",
        "100,000 passages, median / worst ms",
        "hybrid, 384 dimensions",
    ]
    stack.print_table(["file", *header], rows)


if __name__ == "__main__":
    main()
