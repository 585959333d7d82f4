"""Adding an address that a caller named, or bringing a source up to date."""

from typing import Any

from knowledge_navigator.jobs.context import JobContext, JobFailedError
from knowledge_navigator.jobs.importing import finish_import
from knowledge_navigator.jobs.queue import JobRequest


def run(job: JobContext) -> dict[str, Any]:
    """For an owner alone, since even its counts tell of all that the source holds."""
    sources = job.navigator._sources
    common: dict[str, Any] = {
        "wait_for_vectors": False,
        "progress": lambda stage, done, total: job.report("reading", done, total),
        "principal": job.principal,
    }
    job.report("reading")
    if "source_id" in job.arguments:
        report = sources.sync([job.arguments["source_id"]], **common)
    else:
        report = sources.ingest(job.name, by_owner=False, **job.arguments, **common)
    if report.counts["failed"] and all(outcome.reason for outcome in report.documents):
        first = next(outcome for outcome in report.documents if outcome.status == "failed")
        raise JobFailedError(first.reason or "failed", first.explanation)
    return {"counts": finish_import(job, report)["counts"], "summary": report.summary}


def refreshing(source_id: int, location: str) -> JobRequest:
    return JobRequest(kind="sync", name=location, arguments={"source_id": source_id})
