"""Cells as a sheet or table holds them, before it is known which are titles, names and values."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple


class Emphasis(Enum):
    NONE = "none"
    ROW = "row"
    """Bold throughout, or declared to be a header."""
    LABEL = "label"
    """Only the first cell is bold, as in a form."""


@dataclass(slots=True)
class Row:
    number: int
    cells: dict[int, str]
    """The text of each cell that has some, by column."""
    emphasis: Emphasis = Emphasis.NONE
    spans: dict[int, int] | None = None
    """The last column of each merged cell, by its first."""


class Merge(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int


@dataclass(slots=True)
class Sheet:
    name: str | None
    rows: list[Row]
    """Those that hold text, from the top."""
    text_boxes: list[str] = field(default_factory=list)


def emphasis_of(bold: Sequence[bool]) -> Emphasis:
    """From whether each cell that holds text is bold."""
    if not bold or not bold[0]:
        return Emphasis.NONE
    return Emphasis.ROW if all(bold) else Emphasis.NONE if any(bold[1:]) else Emphasis.LABEL


def apply_merges(rows: Sequence[Row], merges: Iterable[Merge]) -> None:
    """Repeats a merged cell in each row that it covers, since a row is quoted alone."""
    numbers = [row.number for row in rows]
    for top, left, bottom, right in merges:
        covered = rows[bisect_left(numbers, top) : bisect_right(numbers, bottom)]
        if not covered or covered[0].number != top or left not in covered[0].cells:
            continue
        for row in covered:
            row.cells[left] = covered[0].cells[left]
            if right > left:
                row.spans = row.spans or {}
                row.spans[left] = right
