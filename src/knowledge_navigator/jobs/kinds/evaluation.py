"""Running an evaluation. A second attempt goes on where the first stopped."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from knowledge_navigator.jobs.context import JobContext


def run(job: JobContext) -> dict[str, Any]:
    job.report("running")
    with TemporaryDirectory() as folder:
        dataset = Path(folder, "questions.jsonl") if job.arguments["has_questions"] else None
        if dataset:
            dataset.write_bytes(job.read_file())
        summary = job.navigator.evaluation.run(
            dataset,
            **job.arguments["options"],
            on_progress=lambda progress: job.report("running", progress.done, progress.total),
            principal=job.principal,
        )
    return {"run_id": summary.id}
