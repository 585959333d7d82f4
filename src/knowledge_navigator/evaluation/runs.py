"""Runs on disk. A run is a folder; the library keeps its own, and a note of where the others went."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from knowledge_navigator.errors import NotFoundError, UsageError
from knowledge_navigator.evaluation.report import html_report, markdown_report
from knowledge_navigator.evaluation.results import Result
from knowledge_navigator.evaluation.summary import Run, Summary, summarise

SUMMARY = "summary.json"
RESULTS = "per_question.jsonl"
MARKDOWN = "summary.md"
REPORT = "report.html"
LINK = ".link"


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def summary(self) -> Summary:
        try:
            return Summary.model_validate_json((self.path / SUMMARY).read_bytes())
        except (OSError, ValidationError):
            raise NotFoundError(
                f"{self.path} holds no evaluation; `navigator eval list` shows the runs."
            ) from None

    def results(self) -> list[Result]:
        """A line that a crash cut short is left out, so its question is asked again."""
        found: dict[tuple[str, str], Result] = {}
        with suppress(FileNotFoundError), (self.path / RESULTS).open("rb") as lines:
            for line in lines:
                with suppress(ValidationError):
                    result = Result.model_validate_json(line)
                    found[result.variant, result.id] = result
        return list(found.values())

    def append(self, result: Result) -> None:
        with (self.path / RESULTS).open("a", encoding="utf-8", newline="\n") as file:
            file.write(result.model_dump_json() + "\n")

    def write(self, run: Run, results: Sequence[Result]) -> Summary:
        """All four files. The results go first, so that a summary never stands over another run's."""
        summary = summarise(run, results)
        self._replace(RESULTS, "".join(result.model_dump_json() + "\n" for result in results))
        self._replace(SUMMARY, summary.model_dump_json(indent=2) + "\n")
        self._replace(MARKDOWN, markdown_report(summary, results))
        self._replace(REPORT, html_report(summary, results))
        return summary

    def erase_quotations(self, removed_among: Callable[[set[int]], set[int]]) -> None:
        """Drop each reply that names a removed document. Its figures stay."""
        with self.locked():
            results = self.results()
            quoted = [result.answer.quoted_document_ids() if result.answer else set() for result in results]
            if removed := removed_among(set().union(*quoted)):
                for result, ids in zip(results, quoted, strict=True):
                    if ids & removed:
                        result.answer = None
                self.write(self.summary(), results)

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / ".lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise RunInProgressError(
                f"An evaluation is running in {self.path}; wait for it to end."
            ) from None
        try:
            yield
        finally:
            lock.release()

    def _replace(self, name: str, text: str) -> None:
        draft = self.path / f".{name}.part"
        draft.write_text(text, encoding="utf-8", newline="\n")
        draft.replace(self.path / name)


class RunInProgressError(UsageError):
    """Another process or thread is writing this run."""


class RunStore:
    def __init__(self, path: Path) -> None:
        self.path = path

    def all(self) -> list[tuple[RunFolder, Summary]]:
        """Newest first. A run whose folder is gone, or now holds another, is passed over."""
        runs = []
        for entry in self.path.glob("*"):
            folder = RunFolder(Path(os.fsdecode(entry.read_bytes())) if entry.suffix == LINK else entry)
            with suppress(NotFoundError):
                if (summary := folder.summary()).id == entry.stem:
                    runs.append((folder, summary))
        return sorted(runs, key=lambda run: run[1].started_at, reverse=True)

    def kept(self) -> list[tuple[RunFolder, Summary]]:
        """Those that lie in the library's own folder."""
        return [(folder, summary) for folder, summary in self.all() if folder.path.parent == self.path]

    def find(self, run_id: str | None) -> RunFolder:
        """The newest run whose id begins so. An id is only compared, never made into a path."""
        for folder, summary in self.all():
            if summary.id.startswith(run_id or ""):
                return folder
        if run_id:
            raise NotFoundError(f"There is no run {run_id!r}; `navigator eval list` shows the runs.")
        raise NotFoundError("There is no evaluation yet; start one with `navigator eval run`.")

    def link(self, run_id: str, folder: Path) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        (self.path / f"{run_id}{LINK}").write_bytes(os.fsencode(folder.resolve()))
