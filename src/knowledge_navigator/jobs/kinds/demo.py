"""Adding the demo's documents to the library."""

from typing import Any

from knowledge_navigator import demo
from knowledge_navigator.ingestion.report import ImportReport
from knowledge_navigator.jobs.context import JobContext
from knowledge_navigator.jobs.importing import finish_import


def run(job: JobContext) -> dict[str, Any]:
    """As a collection, so that they can be deleted and added again, and outlive this installation."""
    documents = job.navigator.documents
    paths = sorted(path for path in demo.DOCUMENTS.rglob("*") if path.is_file())
    report = ImportReport()
    for done, path in enumerate(paths):
        job.report("reading", done, len(paths))
        report.documents += documents.put(
            path.relative_to(demo.DOCUMENTS).as_posix(),
            path.read_bytes(),
            collection=demo.LIBRARY,
            wait_for_vectors=False,
            principal=job.principal,
        ).documents
    return finish_import(job, report)
