"""Reading one uploaded file."""

from typing import Any

from knowledge_navigator.domain.principal import Restriction
from knowledge_navigator.jobs.context import JobContext, JobFailedError
from knowledge_navigator.jobs.importing import finish_import

COLLECTION = "uploads"


def run(job: JobContext) -> dict[str, Any]:
    job.report("reading")
    report = job.navigator.documents.put(
        job.name,
        job.read_file(),
        collection=COLLECTION,
        restrictions=_present_restrictions(job),
        wait_for_vectors=False,
        principal=job.principal,
    )
    outcomes = [outcome for outcome in report.documents if outcome.status != "removed"]
    if outcomes and all(outcome.reason for outcome in outcomes):
        raise JobFailedError(outcomes[0].reason or "failed", outcomes[0].explanation)
    return finish_import(job, report)


def _present_restrictions(job: JobContext) -> list[Restriction]:
    """A new version must not open a document to more readers."""
    source = f"{COLLECTION}/{job.name}"
    found = job.navigator.documents.browse(search=source, principal=job.principal).documents
    return [
        restriction
        for details in found
        if f"{details.document.source}/".startswith(f"{source}/")
        for restriction in details.restrictions
    ]
