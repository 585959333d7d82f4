"""`--batch`: a JSON line in, a JSON line out."""

import json
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import typer
from pydantic import BaseModel

from knowledge_navigator.cli.common import print_json
from knowledge_navigator.errors import UsageError

Row = TypeVar("Row", bound=BaseModel)


def open_input(file: str) -> AbstractContextManager[BinaryIO]:
    """A file, or standard input for "-"."""
    if file == "-":
        return nullcontext(sys.stdin.buffer)
    if not Path(file).exists() or Path(file).is_dir():
        raise UsageError(f"{file} is not a file; check the path.")
    return Path(file).open("rb")


def run_batch(file: str, shape: type[Row], example: str, reply: Callable[[Row], dict[str, Any]]) -> None:
    """Each reply carries its line's `id`. A bad line gets an `error` instead, and the rest goes on."""
    failed = False
    with open_input(file) as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            row_id = None
            try:
                try:
                    fields = json.loads(line.decode("utf-8-sig", errors="replace"))
                    row_id = fields.get("id") if isinstance(fields, dict) else None
                    row = shape.model_validate(fields)
                except (ValueError, RecursionError):
                    raise UsageError(f"It should be a JSON object such as {example}.") from None
                print_json({"id": row_id, **reply(row)})
            except UsageError as error:
                print_json({"id": row_id, "error": f"Line {number}: {error}"})
                failed = True
    if failed:
        raise typer.Exit(1)
