"""A run as a folder of four files, to read and to pass around."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from knowledge_navigator.errors import NotFoundError
from knowledge_navigator.evaluation.report import html_report, markdown_report
from knowledge_navigator.evaluation.results import Result
from knowledge_navigator.evaluation.summary import Summary

SUMMARY = "summary.json"
RESULTS = "per_question.jsonl"
MARKDOWN = "summary.md"
REPORT = "report.html"


def write_run(folder: Path, summary: Summary, results: Sequence[Result]) -> None:
    """The results go first, so that a summary never stands over another run's."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in (
        (RESULTS, "".join(result.model_dump_json() + "\n" for result in results)),
        (SUMMARY, summary.model_dump_json(indent=2) + "\n"),
        (MARKDOWN, markdown_report(summary, results)),
        (REPORT, html_report(summary, results)),
    ):
        draft = folder / f".{name}.part"
        draft.write_text(text, encoding="utf-8", newline="\n")
        draft.replace(folder / name)


def read_run(folder: Path) -> tuple[Summary, list[Result]]:
    try:
        summary = Summary.model_validate_json((folder / SUMMARY).read_bytes())
        lines = (folder / RESULTS).read_bytes().splitlines()
        return summary, [Result.model_validate_json(line) for line in lines]
    except (OSError, ValidationError):
        raise NotFoundError(f"{folder} holds no evaluation; `navigator eval list` shows the runs.") from None
