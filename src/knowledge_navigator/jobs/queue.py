"""Submitting jobs and following them. Any process that opens the library may run them."""

import os
import shutil
import time
import uuid
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from knowledge_navigator.domain.principal import Principal
from knowledge_navigator.errors import NotFoundError, StorageError
from knowledge_navigator.learning.limits import days_ago
from knowledge_navigator.navigator import Navigator
from knowledge_navigator.storage import jobs
from knowledge_navigator.storage.catalog import Catalog, explained
from knowledge_navigator.storage.jobs import TO_RUN, Job, JobList, JobState, Task

MAX_ACTIVE = 50_000
KEPT_DAYS = 7
ORPHAN_SECONDS = 3600
"""A younger file may belong to a job whose row is about to be written."""


@dataclass(frozen=True, kw_only=True)
class JobRequest:
    kind: str
    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    """JSON, and never a credential."""
    file: BinaryIO | None = None
    file_name: str = "file"
    """The name under which the file is kept. Never a caller's."""


class JobQueue:
    def __init__(self, navigator: Navigator) -> None:
        self.navigator = navigator
        self.folder = navigator.settings.library_folder / "jobs"
        self.on_submit: Callable[[str], None] = lambda kind: None

    @property
    def _catalog(self) -> Catalog:
        return self.navigator._parts.library.catalog

    def submit(self, request: JobRequest, principal: Principal) -> Job:
        """Once this returns, the job and its file outlive the process."""
        if self.browse(principal, active=True, limit=0).total >= MAX_ACTIVE:
            raise StorageError(f"{MAX_ACTIVE:,} jobs are already waiting; try again when some are done.")
        task = Task(uuid.uuid4().hex, request.name, principal, request.arguments, attempts=0)
        try:
            if request.file:
                self._keep(request.file, self.folder / task.job_id / request.file_name)
            with self._catalog.writing() as connection:
                job = jobs.add_job(connection, task, request.kind)
        except BaseException:
            self.drop_files(task.job_id)
            raise
        self.on_submit(request.kind)
        return job

    def get(self, job_id: str, principal: Principal) -> Job:
        with self._catalog.reading() as connection:
            if job := jobs.read_job(connection, principal, job_id):
                return job
        raise NotFoundError(f"There is no job {job_id!r}; finished ones are kept for {KEPT_DAYS} days.")

    def browse(self, principal: Principal, **filters: Any) -> JobList:
        with self._catalog.reading() as connection:
            return jobs.list_jobs(connection, principal, **filters)

    def cancel(self, job_id: str, principal: Principal) -> None:
        """Stop it at its next report, or forget it if it has run. What it has added stays."""
        self.get(job_id, principal)
        with self._catalog.writing() as connection:
            was_waiting = jobs.change_job(connection, job_id, only_in=["queued"], state="cancelled")
            if not (was_waiting or jobs.change_job(connection, job_id, only_in=TO_RUN, state="cancelled")):
                jobs.delete_job(connection, job_id)
        if was_waiting:
            self.drop_files(job_id)

    def tasks(self, states: Collection[JobState], **filters: Any) -> list[Task]:
        with self._catalog.reading() as connection:
            return jobs.tasks_in(connection, states, **filters)

    def change(self, job_id: str, *, only_in: Collection[JobState], **values: Any) -> bool:
        with self._catalog.writing() as connection:
            return jobs.change_job(connection, job_id, only_in=only_in, **values)

    def files_of(self, job_id: str) -> list[Path]:
        return list((self.folder / job_id).glob("*"))

    def drop_files(self, job_id: str) -> None:
        shutil.rmtree(self.folder / job_id, ignore_errors=True)

    def tidy(self) -> None:
        """Forget old jobs, and the files that a crash left without one."""
        with self._catalog.writing() as connection:
            jobs.delete_finished_jobs(connection, days_ago(KEPT_DAYS))
        wanted = {task.job_id for task in self.tasks(TO_RUN)}
        for path in self.folder.glob("*/"):
            if path.name not in wanted and path.stat().st_mtime < time.time() - ORPHAN_SECONDS:
                self.drop_files(path.name)

    def _keep(self, file: BinaryIO, path: Path) -> None:
        with explained(self.folder.parent):
            path.parent.mkdir(parents=True)
            with path.open("wb") as copy:
                shutil.copyfileobj(file, copy)
                copy.flush()
                os.fsync(copy.fileno())
