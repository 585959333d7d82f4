"""Running jobs on threads of this process: one for each kind, so that no upload waits for an evaluation."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from filelock import FileLock, Timeout

from knowledge_navigator.domain.principal import OWNER
from knowledge_navigator.errors import CancelledError, NavigatorError
from knowledge_navigator.jobs.kinds import all_kinds
from knowledge_navigator.jobs.queue import JobQueue
from knowledge_navigator.jobs.running import attempt, make_vectors
from knowledge_navigator.readers.workers import sharing_workers
from knowledge_navigator.storage.jobs import TO_RUN

POLL_SECONDS = 5
"""How soon a job of another process, or one that a fault held up, is noticed."""
SCHEDULE_SECONDS = 60
STOP_SECONDS = 10

logger = logging.getLogger(__name__)


class Runner:
    """A lane's file lock dies with its process, so its holder may take up any unfinished job in it."""

    def __init__(self, queue: JobQueue) -> None:
        self._queue, self._kinds = queue, all_kinds()
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []
        self._lanes: dict[str, tuple[Callable[[], None], float]] = {
            **{kind: (partial(self._run_all, kind), POLL_SECONDS) for kind in self._kinds},
            "vectors": (self._embed, POLL_SECONDS),
            "schedule": (self._submit_due, SCHEDULE_SECONDS),
        }
        self._bells = {name: threading.Event() for name in self._lanes}
        self._has_embedded = False
        queue.on_submit = lambda kind: self._bells[kind].set()

    def start(self) -> None:
        for name in self._lanes:
            thread = threading.Thread(target=self._loop, args=[name], name=f"jobs-{name}", daemon=True)
            thread.start()
            self._threads.append(thread)

    def stop(self) -> None:
        """A job that does not stop in time is taken up again at the next start."""
        self._stopping.set()
        for bell in self._bells.values():
            bell.set()
        deadline = time.monotonic() + STOP_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _loop(self, name: str) -> None:
        (work, interval), bell = self._lanes[name], self._bells[name]
        lock = FileLock(self._queue.folder / f"{name}.lock", blocking=False)
        last_fault = None
        while not self._stopping.is_set():
            try:
                with suppress(Timeout, CancelledError), lock:
                    work()
                last_fault = None
            except Exception as error:  # the lane must outlive a full disk or a model that is down
                if last_fault != (last_fault := str(error)):
                    is_ours = not isinstance(error, NavigatorError | OSError)
                    logger.warning("Jobs (%s) are held up: %s", name, error, exc_info=is_ours)
            bell.wait(interval)
            bell.clear()

    def _run_all(self, kind: str) -> None:
        with sharing_workers():
            while not self._stopping.is_set() and (tasks := self._queue.tasks(TO_RUN, kind=kind, limit=1)):
                attempt(self._queue, tasks[0], self._kinds[kind].run, self._stopping)
                self._bells["vectors"].set()

    def _embed(self) -> None:
        """The first time, this also finishes an import that was interrupted."""
        if not self._has_embedded or self._queue.tasks(["searchable"], limit=1):
            make_vectors(self._queue, self._stopping)
            self._has_embedded = True

    def _submit_due(self) -> None:
        queue = self._queue
        for module in self._kinds.values():
            for request in module.due(queue.navigator) if hasattr(module, "due") else ():
                if not queue.browse(OWNER, kind=request.kind, name=request.name, active=True, limit=0).total:
                    queue.submit(request, OWNER)
        queue.tidy()
