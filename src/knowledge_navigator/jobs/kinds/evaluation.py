"""Running an evaluation. A second attempt goes on where the first stopped."""

from pathlib import Path
from typing import Any

from knowledge_navigator import demo
from knowledge_navigator.jobs.context import JobContext
from knowledge_navigator.navigator import Navigator


def run(job: JobContext) -> dict[str, Any]:
    job.report("running")
    if job.arguments["has_questions"]:
        return _evaluate(job, job.navigator, job.file)
    with demo_beside(job.navigator) as navigator:
        navigator.documents.ingest(demo.DOCUMENTS, progress=lambda *_: job.report("running"))
        return _evaluate(job, navigator, demo.QUESTIONS)


def demo_beside(navigator: Navigator) -> Navigator:
    """The demo library, with the same settings."""
    return Navigator(navigator.settings.model_copy(update={"library": demo.LIBRARY}))


def _evaluate(job: JobContext, navigator: Navigator, dataset: Path) -> dict[str, Any]:
    summary = navigator.evaluation.run(
        dataset,
        **job.arguments["options"],
        on_progress=lambda progress: job.report("running", progress.done, progress.total),
    )
    return {"run_id": summary.id}
