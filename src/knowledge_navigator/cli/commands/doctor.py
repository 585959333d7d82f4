"""`doctor`."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import typer

from knowledge_navigator.cli.common import JsonOption, LibraryOption, open_navigator, out, plain, print_json
from knowledge_navigator.errors import UsageError

if TYPE_CHECKING:
    from knowledge_navigator.navigator.doctor import Checkup

app = typer.Typer()


@app.command()
def doctor(library: LibraryOption = None, as_json: JsonOption = False) -> None:
    """Check the settings, storage and models, and say what would leave this machine."""
    from knowledge_navigator.navigator.doctor import Checkup

    try:
        with open_navigator(library=library) as navigator:
            checkup = navigator._doctor.check()
    except UsageError as error:
        checkup = Checkup.of_unreadable_settings(error)
    if as_json:
        print_json({"ok": checkup.ok} | asdict(checkup))
    else:
        _show(checkup)
    raise typer.Exit(0 if checkup.ok else 1)


def _show(checkup: "Checkup") -> None:
    from knowledge_navigator.cli.tables import print_table

    rows = [(finding.check, finding.status, finding.detail) for finding in checkup.findings]
    print_table(["check", "status", "detail"], rows)
    if checkup.leaves_machine == []:
        out().print("\nNothing leaves this machine.")
    elif checkup.leaves_machine:
        out().print("\nWhat leaves this machine:")
        for outflow in checkup.leaves_machine:
            out().print(plain(f"  To {outflow.to}: {outflow.what}."))
