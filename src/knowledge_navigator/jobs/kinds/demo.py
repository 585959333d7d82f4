"""Adding the demo's documents to the library."""

from collections.abc import Mapping
from typing import Any

from knowledge_navigator import demo
from knowledge_navigator.jobs.context import JobContext
from knowledge_navigator.jobs.importing import finish_import
from knowledge_navigator.sources.protocol import Entry, Listing
from knowledge_navigator.storage.records import COLLECTION


class _Shipped:
    def list(self, fingerprints: Mapping[str, str | None]) -> Listing:
        paths = sorted(path for path in demo.DOCUMENTS.rglob("*") if path.is_file())
        entries = [
            Entry(f"{demo.LIBRARY}/{path.relative_to(demo.DOCUMENTS).as_posix()}", path.name, path.read_bytes)
            for path in paths
        ]
        return Listing(entries, is_complete=False)


def run(job: JobContext) -> dict[str, Any]:
    """As a collection, so that they can be deleted and added again, and outlive this installation."""
    report = job.navigator.documents._sync_source(
        _Shipped(),
        kind=COLLECTION,
        location=demo.LIBRARY,
        wait_for_vectors=False,
        progress=lambda _, done, total: job.report("reading", done, total),
        principal=job.principal,
    )
    return finish_import(job, report)
