"""Reading one uploaded file."""

from typing import Any

from knowledge_navigator.jobs.context import JobContext, JobFailedError
from knowledge_navigator.jobs.importing import finish_import


def run(job: JobContext) -> dict[str, Any]:
    job.report("reading")
    report = job.navigator.documents.put(
        job.name,
        job.read_file(),
        groups=job.arguments.get("groups", ()),
        wait_for_vectors=False,
        principal=job.principal,
    )
    outcomes = [outcome for outcome in report.documents if outcome.status != "removed"]
    if outcomes and all(outcome.reason for outcome in outcomes):
        raise JobFailedError(outcomes[0].reason or "failed", outcomes[0].explanation)
    return finish_import(job, report)
