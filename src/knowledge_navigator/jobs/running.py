"""One attempt at one job, whoever makes it."""

import logging
import threading
from collections.abc import Callable
from typing import Any

from knowledge_navigator.domain.principal import OWNER
from knowledge_navigator.errors import CancelledError, NavigatorError
from knowledge_navigator.jobs.context import JobContext, JobFailedError
from knowledge_navigator.jobs.queue import JobQueue
from knowledge_navigator.storage.jobs import TO_RUN, Task

MAX_ATTEMPTS = 3

logger = logging.getLogger(__name__)


def attempt(queue: JobQueue, task: Task, run: Callable[[JobContext], Any], stopping: threading.Event) -> None:
    """It is counted before it begins, so that a job which kills the process is set aside in the end."""
    job = JobContext(queue, task, stopping)
    ending: dict[str, Any]
    try:
        if task.attempts >= MAX_ATTEMPTS:
            raise JobFailedError(
                "interrupted", f"The server died {MAX_ATTEMPTS} times during this job, so it was set aside."
            )
        if not queue.change(task.job_id, only_in=TO_RUN, attempts=task.attempts + 1):
            raise CancelledError("The job was cancelled.")
        result = run(job)
        total = job.progress["total"]
        ending = {"state": job.ends_as, "result": result, "done": total, "total": total}
    except CancelledError:
        if queue.change(task.job_id, only_in=TO_RUN, state="queued", attempts=task.attempts):
            return
        ending = {"state": "cancelled"}
    except NavigatorError as error:
        ending = {"state": "failed", "reason": getattr(error, "reason", "failed"), "message": str(error)}
    except Exception:
        logger.exception("A job failed.", extra={"job_id": task.job_id})
        message = "The job failed for a fault of ours; the server's log has the details."
        ending = {"state": "failed", "reason": "internal", "message": message}
    queue.change(task.job_id, only_in=TO_RUN, **ending)
    queue.drop_files(task.job_id)
    logger.info("job", extra={"job_id": task.job_id, "state": ending["state"]})


def make_vectors(queue: JobQueue, stopping: threading.Event) -> None:
    """Embed whatever lacks a vector, and call the jobs that waited for that ready."""

    def progress(*_: object) -> None:
        if stopping.is_set():
            raise CancelledError("The server is stopping.")

    waiting = queue.tasks(["searchable"])
    first, *others = {task.principal.tenant: task.principal for task in waiting}.values() or [OWNER]
    queue.navigator.documents.embed_missing(progress, principal=first)
    for principal in others:  # their vectors were made with the first's
        queue.navigator.gaps.close_answered(principal=principal)
    for task in waiting:
        queue.change(task.job_id, only_in=["searchable"], state="ready")
