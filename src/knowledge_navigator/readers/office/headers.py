"""Finds the rows that name a table's columns."""

import re
from collections.abc import Sequence
from enum import Enum
from itertools import pairwise

from knowledge_navigator.readers.office.grid import Emphasis, Row

SAMPLE_ROWS = 20
_SEARCHED_ROWS = 60
_MOST_HEADER_ROWS = 3

_PERIOD = re.compile(r"(19|20)\d\d|\d{1,4}([-/.])\d\d?\2\d{1,4}([ T][\d:.]+.*)?|(19|20)\d\d[-/]\d\d")
_NUMBER = re.compile(
    r"([A-Z]{3} |[A-Z]{0,2}[^\w#]{1,3})?\d[\d\s.,':/-]*([eE][-+]?\d+)?\W{0,3}( [^\W\d]{1,3})?"
)
_NO_VALUE = re.compile(r"\W*|n/?a|tb[acd]|none|null|nan|#[A-Z/0]+[!?]?", re.IGNORECASE)
_LONGEST_FIGURE = 40


class Kind(Enum):
    WORDS = "words"
    NUMBER = "number"
    PERIOD = "period"
    """A year or a date, which may be a value or the name of a column."""
    BLANK = "blank"


def kind_of(text: str) -> Kind:
    if len(text) > _LONGEST_FIGURE:
        return Kind.WORDS
    if _NO_VALUE.fullmatch(text):
        return Kind.BLANK
    if _PERIOD.fullmatch(text):
        return Kind.PERIOD
    return Kind.NUMBER if _NUMBER.fullmatch(text) else Kind.WORDS


def column_kind(rows: Sequence[Row], column: int) -> Kind:
    kinds = [kind_of(row.cells[column]) for row in rows[:SAMPLE_ROWS] if column in row.cells]
    kinds = [kind for kind in kinds if kind is not Kind.BLANK]
    return max(kinds, key=kinds.count, default=Kind.BLANK)


def could_name(row: Row, values: Sequence[Row]) -> bool:
    """Whether it holds only words, or years and dates over columns of something else."""
    kinds = {column: kind_of(text) for column, text in row.cells.items()}
    return Kind.NUMBER not in kinds.values() and not any(
        kind is Kind.PERIOD and column_kind(values, column) in (Kind.PERIOD, Kind.BLANK)
        for column, kind in kinds.items()
    )


def stands_out(row: Row, values: Sequence[Row]) -> bool:
    """Whether it is unlike the rows of values: bold where they are not, or words where they have figures."""
    if not values:
        return False
    if row.emphasis is Emphasis.ROW and any(other.emphasis is not Emphasis.ROW for other in values[:3]):
        return True
    unlike = [
        kind_of(text) not in (kind, Kind.NUMBER, Kind.BLANK)
        for column, text in row.cells.items()
        if (kind := column_kind(values, column)) in (Kind.NUMBER, Kind.PERIOD)
    ]
    return 2 * sum(unlike) > len(unlike)


def find_header(rows: Sequence[Row]) -> range:
    """The header's positions. Without a header, an empty range at the first row of values."""
    top = rows[:_SEARCHED_ROWS]
    width = max(len(row.cells) for row in top)
    first = next((at for at, row in enumerate(top) if len(row.cells) > max(1, width / 2)), len(top))
    if first == len(top):  # lines of text, perhaps with a table further down
        start = next((at for at, row in enumerate(rows) if len(row.cells) > 1), len(rows))
        found = find_header(rows[start:]) if start < len(rows) else range(0)
        return range(start + found.start, start + found.stop)

    def below(at: int) -> Sequence[Row]:
        return rows[at + 1 : at + 1 + SAMPLE_ROWS]

    # Lines such as "Printed by, A. Smith" are narrower than the header that follows them.
    fuller = next((at for at in range(first, len(top)) if len(top[at].cells) > len(top[first].cells)), None)
    if fuller and could_name(top[fuller], below(fuller)):
        is_set_apart = top[fuller].number > top[fuller - 1].number + 1 > top[first].number + (fuller > 1)
        if stands_out(top[fuller], below(fuller)) or (is_set_apart and len(top[first].cells) == 2):
            first = fuller

    if not _is_header(rows[first], below(first)):
        # Sparse rows of values are not a preamble.
        return range(start := next(at for at, row in enumerate(top) if len(row.cells) > 1), start)
    start, stop = first, first + 1
    while stop - start < _MOST_HEADER_ROWS and start > 0 and _groups(rows[start - 1], rows[start]):
        start -= 1
    while (
        stop - start < _MOST_HEADER_ROWS
        and stop + 1 < len(rows)
        and _groups(rows[stop - 1], rows[stop])
        and (could_name(rows[stop], below(stop)) or stands_out(rows[stop], below(stop)))
    ):
        stop += 1
    return range(start, stop)


def _is_header(row: Row, values: Sequence[Row]) -> bool:
    is_form = row.emphasis is Emphasis.LABEL or (len(row.cells) == 2 and row.cells[min(row.cells)][-1] == ":")
    if is_form and len(row.cells) == 2:
        return False
    return bool(values) and (stands_out(row, values) or could_name(row, values))


def _groups(upper: Row, lower: Row) -> bool:
    """Whether `upper` names groups of the columns that `lower` names."""
    if lower.number != upper.number + 1 or len(lower.cells) < 2:
        return False
    if upper.spans:
        is_title = len(upper.cells) == 1 and min(upper.cells) <= min(lower.cells)
        return not is_title and any(
            sum(left <= column <= right for column in lower.cells) > 1 for left, right in upper.spans.items()
        )
    # Saved without its merges, a group's name is followed by empty cells, and the names below repeat.
    has_holes = any(
        column + 1 in lower.cells and following > column + 1
        for column, following in pairwise(sorted(upper.cells))
    )
    names = list(lower.cells.values())
    return (
        has_holes
        and (len(set(names)) < len(names) or min(upper.cells) < min(lower.cells))
        and all(kind_of(text) is not Kind.NUMBER for text in (*upper.cells.values(), *names))
    )


def column_names(header: Sequence[Row], columns: Sequence[int]) -> list[str]:
    """A name for each column, with those of its groups before it."""
    parts: dict[int, list[str]] = {column: [] for column in columns}
    for row in header:
        is_unmerged_group = row is not header[-1] and not row.spans
        name, reach = "", -1
        for column in columns:
            if column in row.cells:
                name = row.cells[column]
                reach = columns[-1] if is_unmerged_group else (row.spans or {}).get(column, column)
            if column <= reach and name not in parts[column]:
                parts[column].append(name)
    return [" ".join(parts[column]) for column in columns]
