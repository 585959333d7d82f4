"""Putting each new wording into its gap. It is embedded once, and keeps its vector and its place."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from knowledge_navigator.learning.grouping import group_wordings
from knowledge_navigator.models.protocols import Embedder
from knowledge_navigator.storage import gaps
from knowledge_navigator.storage.catalog import Catalog, batched
from knowledge_navigator.storage.gaps import Placement, Wording
from knowledge_navigator.storage.misses import Embedded

EMBEDDED_AT_ONCE = 500

Progress = Callable[[str, int, int], None]
"""The stage, how much of it is done, and its total."""


def file_wordings(catalog: Catalog, tenant: str, embedder: Embedder, progress: Progress | None) -> None:
    with catalog.reading() as connection:
        wordings = gaps.read_wordings(connection, tenant, embedder.name)
    if not wordings:
        return
    vectors = {wording.id: wording.vector for wording in wordings if wording.vector is not None}
    missing = [wording for wording in wordings if wording.vector is None]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        for batch in batched(missing, EMBEDDED_AT_ONCE):
            made = pool.map(lambda wording: (wording.id, embedder.embed_query(wording.text)), batch)
            embedded = {id_: Embedded(embedder.name, vector) for id_, vector in made}
            with catalog.writing() as connection:
                gaps.save_vectors(connection, embedded)
            vectors |= {id_: each.vector for id_, each in embedded.items()}
            if progress:
                progress("Embedding questions", len(vectors), len(wordings))
    labels = group_wordings(
        [wording.text for wording in wordings],
        np.stack([vectors[wording.id] for wording in wordings]),
        [wording.gap_id or wording.id for wording in wordings],
        embedder.embed_query,
    )
    with catalog.writing() as connection:
        gaps.save_placements(connection, _changes(wordings, labels.tolist()))


def _changes(wordings: Sequence[Wording], labels: Sequence[int]) -> dict[int, Placement]:
    """A new wording of a dismissed gap is dismissed with it."""
    dismissals: dict[int, set[bool]] = defaultdict(set)
    for wording, label in zip(wordings, labels, strict=True):
        if wording.gap_id is not None:
            dismissals[label].add(wording.dismissed)
    return {
        wording.id: Placement(label, wording.dismissed if wording.gap_id else dismissals[label] == {True})
        for wording, label in zip(wordings, labels, strict=True)
        if label != wording.gap_id
    }
