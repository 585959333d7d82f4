"""The store's speed: importing many small files, importing them again, and searching a large library.

    python benchmarks/storage.py [--files 10000] [--chunks 200000]

The large library's text is drawn from a Zipf distribution, and its vectors are synthetic: 384 dimensions,
scattered about 1,000 centres.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np

from knowledge_navigator.domain.blocks import Place
from knowledge_navigator.domain.documents import Chunk, DocumentFacts
from knowledge_navigator.domain.principal import OWNER
from knowledge_navigator.domain.terms import terms_of
from knowledge_navigator.navigator import Navigator
from knowledge_navigator.storage import embeddings
from knowledge_navigator.storage.library import Library
from knowledge_navigator.storage.records import COLLECTION, Content, Description, Draft, EntryState, Revision
from knowledge_navigator.storage.roots import save_root
from knowledge_navigator.storage.writer import publish

CHUNKS_PER_DOCUMENT, DOCUMENTS_AT_ONCE, QUERIES = 20, 250, 50
WORDS = np.array(["".join(letters) for letters in product("bdfgklmnprtv", "aeiou", repeat=3)])

random = np.random.default_rng(0)
CENTRES = random.normal(size=(1000, 384))


def words(count: int) -> str:
    return " ".join(WORDS[random.zipf(1.2, count) % len(WORDS)])


def clustered(count: int) -> np.ndarray:
    vectors = CENTRES[random.integers(len(CENTRES), size=count)] + random.normal(size=(count, 384))
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def measure(name: str, work: Callable[[], object], repeats: int = 1) -> None:
    wall, cpu = [], time.process_time()
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        wall.append(1000 * (time.perf_counter() - started))
    cpu = 1000 * (time.process_time() - cpu) / repeats
    print(f"{name:<44} median {np.median(wall):9.2f}  p95 {np.percentile(wall, 95):9.2f}  cpu {cpu:9.2f} ms")


def imports(folder: Path, files: int) -> None:
    (documents := folder / "documents").mkdir()
    for number in range(files):
        (documents / f"{number}.txt").write_text(words(80))
    rows = (json.dumps({"_id": str(number), "text": words(80)}) for number in range(files // 2))
    (corpus := folder / "corpus.jsonl").write_text("\n".join(rows))
    with Navigator(home=folder) as navigator:
        ingest = navigator.documents.ingest
        measure(f"import {files:,} files, text only", lambda: ingest(documents, wait_for_vectors=False))
        measure("import them again", lambda: ingest(documents, wait_for_vectors=False))
        measure(f"import {files // 2:,} rows, text only", lambda: ingest(corpus, wait_for_vectors=False))
        measure("remove one file", lambda: navigator.documents.remove("7.txt"))


def add(library: Library, numbers: range) -> np.ndarray:
    revisions = []
    for number in numbers:
        chunks = [Chunk(at, 0, Place(), 0, words(80), ()) for at in range(CHUNKS_PER_DOCUMENT)]
        source, content = f"/{number % 100}/{number}.txt", Content(Description({}, []), [], chunks)
        revisions.append(
            Revision(EntryState(source), [Draft(source, "text", DocumentFacts(""), source, content)])
        )
    with library.publishing() as publication:
        before = publication.head.next_chunk_id - 1
        if not before:
            embeddings.set_embedder(publication, "synthetic")
        root = save_root(publication, OWNER.tenant, kind=COLLECTION, location="/", options={})
        publish(publication, library.blobs, OWNER, root.id, revisions)
        fresh = embeddings.unembedded(publication.connection, "synthetic", after=before, limit=10**6)
        vectors = clustered(len(fresh))
        embeddings.save_vectors(publication, "synthetic", [each.input_hash for each in fresh], vectors)
    return vectors


def searches(folder: Path, chunks: int) -> None:
    library, count = Library.open(folder / "large"), chunks // CHUNKS_PER_DOCUMENT
    queries = clustered(QUERIES)
    starts = range(0, count, DOCUMENTS_AT_ONCE)
    exact = np.vstack(
        [add(library, range(at, min(at + DOCUMENTS_AT_ONCE, count))) @ queries.T for at in starts]
    )
    measure(f"first view of {chunks:,} chunks", lambda: library.view(OWNER))
    view, part = library.view(OWNER), library.view(OWNER, sources=["7"])
    found = [
        {hit.chunk_id - 1 for hit in view.search_vectors(query, 20)} & set(np.argsort(-scores)[:20])
        for query, scores in zip(queries, exact.T, strict=True)
    ]
    print(f"share of the exact top 20 found: {np.mean([len(each) for each in found]) / 20:.3f}")

    def terms() -> dict[str, float]:
        return dict.fromkeys(terms_of(words(6)), 1.0)

    measure("a view and its size", lambda: library.view(OWNER).size, QUERIES)
    for name, scope in (("all", view), ("1%", part)):
        measure(f"keywords, {name}", lambda scope=scope: scope.search_keywords(terms(), 20), QUERIES)
        measure(f"vectors, {name}", lambda scope=scope: scope.search_vectors(clustered(1)[0], 20), QUERIES)
        measure(f"frequencies, {name}", lambda scope=scope: scope.chunk_frequencies(list(terms())), QUERIES)
    measure("20 passages", lambda: view.passages(random.integers(1, chunks, 20).tolist()), QUERIES)
    measure("add one document", lambda: add(library, range(count, count + 1)))
    library.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--files", type=int, default=10_000, help="0 skips the imports")
    parser.add_argument("--chunks", type=int, default=200_000, help="0 skips the searches")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.files:
            imports(Path(scratch), arguments.files)
        if arguments.chunks:
            searches(Path(scratch), arguments.chunks)
