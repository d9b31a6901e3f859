"""A knowledge base's search index, on this host's disk: Tantivy for words, a matrix for vectors.

It is only a cache. A search first brings it up to the database's revision, so hosts share nothing
but the database, and deleting the folder rebuilds it.
"""

import json
import re
import shutil
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import tantivy
from filelock import FileLock

from agents.knowledge.models import Document, KnowledgeBase, Passage

_MAX_TERMS = 500
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_ANALYZER = (
    tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    .filter(tantivy.Filter.lowercase())
    .filter(tantivy.Filter.ascii_fold())
    .filter(tantivy.Filter.stemmer("english"))
    .build()
)
_SCHEMA = (
    tantivy.SchemaBuilder()
    .add_text_field("text", tokenizer_name="words", index_option="freq")
    .add_integer_field("passage", stored=True)
    .add_integer_field("edition", indexed=True)
    .build()
)

Scores = dict[int, float]  # by passage


@dataclass(frozen=True)
class Index:
    revision: int
    searcher: tantivy.Searcher
    rows: Any  # For each vector, this has its passage and its document's edition.
    vectors: Any

    def by_words(self, query: str, count: int) -> Scores:
        terms = list(dict.fromkeys(_ANALYZER.analyze(_spaced(query))))[:_MAX_TERMS]
        any_term = [
            (tantivy.Occur.Should, tantivy.Query.term_query(_SCHEMA, "text", term, "freq"))
            for term in terms
        ]
        hits = self.searcher.search(tantivy.Query.boolean_query(any_term), count, count=False).hits
        return {self.searcher.doc(address)["passage"][0]: score for score, address in hits}

    def by_meaning(self, vector: Any, count: int, *, also: Scores) -> Scores:
        """Score the passages nearest to the vector, and also those in `also`."""
        if self.vectors.shape[1:] != (len(vector),):
            # There are no vectors yet, or they are those of another model.
            return {}
        similarity = self.vectors @ np.asarray(vector)
        nearest = np.argpartition(-similarity, min(count, len(similarity)) - 1)[:count]
        wanted = np.union1d(nearest, np.flatnonzero(np.isin(self.rows[:, 0], list(also))))
        return dict(zip(self.rows[wanted, 0].tolist(), similarity[wanted].tolist(), strict=True))


_open: dict[str, Index] = {}


def current(base: KnowledgeBase) -> Index:
    index = _open.get(base.pk)
    if index is None or index.revision != base.revision:
        folder = base.index_folder
        with FileLock(folder.with_suffix(".lock")):
            index = _open[base.pk] = _catch_up(base, folder)
        _forget_deleted_bases(folder.parent)
    return index


def _catch_up(base: KnowledgeBase, folder: Path) -> Index:
    manifest = folder / "editions.json"
    if not manifest.exists():  # The index is new, or was left half written.
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        _save_vectors(folder, np.empty((0, 2), np.int64), np.empty(0, np.float32))
    words = tantivy.Index(_SCHEMA, str(folder))
    words.register_tokenizer("words", _ANALYZER)
    indexed = set(json.loads(manifest.read_text())) if manifest.exists() else set()
    ready = dict(base.documents.filter(state=Document.State.READY).values_list("edition", "pk"))
    if indexed != ready.keys() or not manifest.exists():
        manifest.unlink(missing_ok=True)
        _update(
            folder,
            words,
            gone=indexed - ready.keys(),
            new={edition: pk for edition, pk in ready.items() if edition not in indexed},
        )
        written = folder / "editions.new"
        written.write_text(json.dumps(list(ready)))
        written.replace(manifest)
    words.reload()
    return Index(base.revision, words.searcher(), *_load_vectors(folder))


def _update(folder: Path, words: tantivy.Index, *, gone: set[int], new: dict[int, str]) -> None:
    old_rows, old_vectors = _load_vectors(folder)
    kept = np.flatnonzero(~np.isin(old_rows[:, 1], list(gone)))
    rows = old_rows[kept].tolist()
    vectors = [old_vectors[n] for n in kept]
    with words.writer(heap_size=30_000_000, num_threads=1) as writer:
        for edition in gone:
            writer.delete_documents_by_query(tantivy.Query.term_query(_SCHEMA, "edition", edition))
        for edition, pk in new.items():
            for passage, text, vector in Passage.objects.filter(document=pk).values_list(
                "pk", "text", "vector"
            ):
                writer.add_document(
                    tantivy.Document(text=_spaced(text), passage=passage, edition=edition)
                )
                if vector:
                    rows.append([passage, edition])
                    vectors.append(np.frombuffer(vector, np.float32))
    _save_vectors(folder, np.array(rows, np.int64).reshape(-1, 2), np.array(vectors, np.float32))


def _load_vectors(folder: Path) -> tuple[Any, Any]:
    # The vectors are memory-mapped, so that a host's processes share one copy.
    return np.load(folder / "rows.npy"), np.asarray(np.load(folder / "vectors.npy", mmap_mode="r"))


def _save_vectors(folder: Path, rows: Any, vectors: Any) -> None:
    for name, array in [("rows.npy", rows), ("vectors.npy", vectors)]:
        # Write a new file, since searches may still be reading the old one.
        (folder / name).unlink(missing_ok=True)
        np.save(folder / name, array)


def _forget_deleted_bases(parent: Path) -> None:
    on_disk = {path.name for path in parent.iterdir() if path.is_dir()}
    for base_id in on_disk - set(KnowledgeBase.objects.values_list("pk", flat=True)):
        _open.pop(base_id, None)
        shutil.rmtree(parent / base_id, ignore_errors=True)


def _spaced(text: str) -> str:
    """Scripts that put no space between words become single characters and pairs."""

    def characters_and_pairs(match: re.Match[str]) -> str:
        pairs = map("".join, pairwise(match[0]))
        return f" {' '.join([*match[0], *pairs])} "

    return _UNSPACED.sub(characters_and_pairs, text)
