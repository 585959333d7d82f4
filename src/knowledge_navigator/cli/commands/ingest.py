"""Putting documents into the library."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from knowledge_navigator.cli.common import (
    JsonOption,
    LibraryOption,
    err,
    open_navigator,
    out,
    plain,
    print_json,
)
from knowledge_navigator.cli.stages import stage_bars

if TYPE_CHECKING:
    from knowledge_navigator.ingestion.report import ImportReport

app = typer.Typer()

PROBLEMS_SHOWN = 20


@app.command()
def ingest(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Files and folders.")],
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Leave out what matches, as in .gitignore, in later runs too."),
    ] = None,
    allow_mass_removal: Annotated[
        bool, typer.Option("--allow-mass-removal", help="Remove missing files even if most are missing.")
    ] = False,
    save_report: Annotated[
        Path | None, typer.Option(metavar="NAME", help="Write the report to NAME.json and NAME.md.")
    ] = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add files and folders, or bring them up to date."""
    with open_navigator(library=library) as navigator:
        with stage_bars() as progress:
            report = navigator.documents.ingest(
                paths, exclude=exclude or (), allow_mass_removal=allow_mass_removal, progress=progress
            )
        for held in [outcome for outcome in report.documents if outcome.reason == "missing"]:
            question = f"Most files of {plain(held.source)} are missing. Remove them from the library?"
            if not as_json and sys.stdin.isatty() and err().is_terminal and typer.confirm(question, err=True):
                again = navigator.documents.ingest([held.source], allow_mass_removal=True)
                report.documents.remove(held)
                report.documents += [outcome for outcome in again.documents if outcome.status == "removed"]
    if as_json:
        print_json(report.to_dict())
    else:
        _print_report(report)
    if save_report:
        err().print(plain(f"Saved the report as {' and '.join(map(str, report.save(save_report)))}."))
    if report.counts["failed"]:
        raise typer.Exit(1)


def _print_report(report: "ImportReport") -> None:
    from knowledge_navigator.cli.tables import print_problems, print_table

    statuses = [status for status, count in report.counts.items() if count]
    if len(by_type := report.counts_by_type) > 1:
        rows: list[list[str | int]] = [
            [name, *(counts[status] for status in statuses)] for name, counts in by_type.items()
        ]
        print_table(["type", *statuses], rows)
        out().print()
    problems = sorted(report.problems, key=lambda outcome: outcome.status != "failed")
    print_problems(problems[:PROBLEMS_SHOWN])
    if len(problems) > PROBLEMS_SHOWN:
        out().print(
            f"... and {len(problems) - PROBLEMS_SHOWN:,} more: `navigator list --problems` shows all."
        )
    out().print(report.summary)
