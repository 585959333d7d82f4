"""Finds the rows that name a table's columns."""

import re
from collections.abc import Sequence
from enum import Enum
from itertools import pairwise, zip_longest

from knowledge_navigator.readers.office.grid import Emphasis, Row

SAMPLE_ROWS = 20
_SEARCHED_ROWS = 60
_MOST_HEADER_ROWS = 3
_LONGEST_UNIT = 12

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
    opening = next((at for at, row in enumerate(rows) if len(row.cells) > 1), len(rows))
    if opening == len(rows):
        return range(opening, opening)
    start = _first_full_row(rows, opening)
    if not _is_header(rows[start], _below(rows, start)):
        return range(opening, opening)
    stop = start + 1
    while stop - start < _MOST_HEADER_ROWS and start > 0 and _groups(rows[start - 1], rows[start]):
        start -= 1
    while stop - start < _MOST_HEADER_ROWS and stop + 1 < len(rows):
        upper, lower, values = rows[stop - 1], rows[stop], _below(rows, stop)
        is_unmarked = stop - start == 1 and _completes(upper, lower) and could_name(lower, values)
        if not (_groups(upper, lower) and (is_unmarked or stands_out(lower, values))):
            break
        stop += 1
    return range(start, stop + _gives_units(rows[stop], _below(rows, stop)))


def _below(rows: Sequence[Row], at: int) -> Sequence[Row]:
    return rows[at + 1 : at + 1 + SAMPLE_ROWS]


def _first_full_row(rows: Sequence[Row], opening: int) -> int:
    """Skips lines such as "Printed by, A. Smith", which are narrower than the header that follows."""
    widths = {at: len(rows[at].cells) for at in range(opening, min(opening + _SEARCHED_ROWS, len(rows)))}
    first = next(at for at, width in widths.items() if 2 * width > max(widths.values()))
    fuller = next((at for at, width in widths.items() if width > widths[first]), None)
    if fuller is None or not could_name(rows[fuller], values := _below(rows, fuller)):
        return first
    is_set_apart = widths[first] == 2 and rows[fuller].number > rows[fuller - 1].number + 1
    return fuller if is_set_apart or stands_out(rows[fuller], values) else first


def _gives_units(row: Row, values: Sequence[Row]) -> bool:
    """Whether it holds only such as "kg" and "$", over the columns of numbers."""
    units = {column: text for column, text in row.cells.items() if text != "-"}
    return bool(units) and all(
        len(text) <= _LONGEST_UNIT
        and kind_of(text) in (Kind.WORDS, Kind.BLANK)
        and column > min(values[0].cells if values else [column])
        and column_kind(values, column) is Kind.NUMBER
        for column, text in units.items()
    )


def _is_header(row: Row, values: Sequence[Row]) -> bool:
    if len(row.cells) == 2 and (row.emphasis is Emphasis.LABEL or row.cells[min(row.cells)].endswith(":")):
        return False  # a form's label and value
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
    # Saved without its merges, a group's name is followed by empty cells.
    sizes = [
        sum(left <= column < right for column in lower.cells)
        for left, right in pairwise([*sorted(upper.cells), max(lower.cells) + 1])
    ]
    texts = (*upper.cells.values(), *lower.cells.values())
    return (
        sum(size > 1 for size in sizes) > 1
        and sizes[-1] > 1
        and not any(kind_of(text) is Kind.NUMBER or ":" in text for text in texts)
    )


def _completes(upper: Row, lower: Row) -> bool:
    """Whether `lower` leaves alone the columns that `upper` has named already, as values would not."""
    return all(
        lower.cells.get(column, text) == text
        for column, text in upper.cells.items()
        if (column not in upper.spans if upper.spans else column + 1 in upper.cells)
    )


def column_names(header: Sequence[Row], columns: Sequence[int]) -> list[str]:
    """A name for each column, with those of its groups before it."""
    parts: dict[int, list[str]] = {column: [] for column in columns}
    for row, lower in zip_longest(header, header[1:]):
        is_unmerged_group = not row.spans and lower is not None and _groups(row, lower)
        name, reach = "", -1
        for column in columns:
            if column in row.cells:
                name = row.cells[column]
                reach = columns[-1] if is_unmerged_group else (row.spans or {}).get(column, column)
            if column <= reach and name not in parts[column] and not (name == "-" and parts[column]):
                parts[column].append(name)
    return [" ".join(parts[column]) for column in columns]
