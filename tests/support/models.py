"""The real models that tests use. `python -m tests.support.models` downloads them; tests never do."""

import pytest

CHAT, EMBEDDING = MODELS = [
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "sentence-transformers/all-MiniLM-L6-v2",
]
_FILES = ["*.json", "*.safetensors", "*.txt"]


def downloaded(name):
    hub = pytest.importorskip("huggingface_hub")
    try:
        return hub.snapshot_download(name, allow_patterns=_FILES, local_files_only=True)
    except FileNotFoundError:
        pytest.skip(f"{name} is not downloaded: run python -m {__name__}")


if __name__ == "__main__":
    from huggingface_hub import snapshot_download

    for name in MODELS:
        snapshot_download(name, allow_patterns=_FILES)
