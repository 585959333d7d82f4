"""Tables whose cells are ruled on all sides."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from knowledge_navigator.readers.pdf.model import Layer, Rule, Span, Table
from knowledge_navigator.readers.pdf.spans import make_span, rows_of
from knowledge_navigator.readers.pdf.tables import aligned_table
from knowledge_navigator.readers.pdf.text import is_figure, join_lines

TOUCH = 3.5
"""Rules that come this close, in points, meet."""
MAX_RULES = 1_500
MAX_CELLS = 20_000
MAX_HEADER_ROWS = 4

Position = tuple[int, int]


@dataclass(slots=True)
class _Grid:
    xs: list[float]
    ys: list[float]
    owners: list[list[Position]]
    """For each row and column, the top left position of the merged cell that covers it."""

    def owner_at(self, x: float, y: float) -> Position:
        row = min(max(bisect(self.ys, y) - 1, 0), len(self.ys) - 2)
        return self.owners[row][min(max(bisect(self.xs, x) - 1, 0), len(self.xs) - 2)]


def ruled_tables(layer: Layer) -> tuple[list[Table], list[Span]]:
    """The tables, and the spans that lie outside them."""
    tables, rest = [], layer.spans
    for grid in sorted(_grids(layer), key=lambda grid: grid.ys[-1] - grid.ys[0]):
        inside = [
            span
            for span in rest
            if grid.ys[0] < _middle(span) < grid.ys[-1] and grid.xs[0] < span.centre < grid.xs[-1]
        ]
        if table := _table(grid, inside, layer):
            tables.append(table)
            taken = set(map(id, inside))
            rest = [span for span in rest if id(span) not in taken]
    return tables, rest


def _middle(span: Span) -> float:
    return span.baseline - 0.3 * span.size


def _grids(layer: Layer) -> Iterator[_Grid]:
    across, down = layer.horizontals, layer.verticals
    if not (2 <= len(across) <= MAX_RULES and 1 <= len(down) <= MAX_RULES):
        return
    y, left, right = np.array(across).T[:, :, None]
    x, top, bottom = np.array(down).T[:, None, :]
    meets = (left - TOUCH <= x) & (x <= right + TOUCH) & (top - TOUCH <= y) & (y <= bottom + TOUCH)
    unseen = meets.any(axis=1)
    while unseen.any():
        rows = np.arange(len(across)) == unseen.argmax()
        while (reached := meets[:, meets[rows].any(axis=0)].any(axis=1)).sum() > rows.sum():
            rows = reached
        unseen &= ~rows
        horizontals = [across[index] for index in np.flatnonzero(rows)]
        verticals = [down[index] for index in np.flatnonzero(meets[rows].any(axis=0))]
        xs, ys = _lines(verticals, horizontals), _lines(horizontals, verticals)
        if len(horizontals) > 1 and len(xs) > 2 and len(ys) > 1 and len(xs) * len(ys) <= MAX_CELLS:
            yield _Grid(xs, ys, _owners(xs, ys, horizontals, verticals))


def _lines(rules: Sequence[Rule], crossing: Sequence[Rule]) -> list[float]:
    """Where the rules stand, and where the crossing ones end if the table has no frame."""
    ends = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    lines: list[float] = []
    for at in sorted([*ends, *(rule.at for rule in rules)]):
        if not lines or at - lines[-1] > TOUCH:
            lines.append(at)
    return lines


def _owners(
    xs: list[float], ys: list[float], horizontals: Sequence[Rule], verticals: Sequence[Rule]
) -> list[list[Position]]:
    def walls(rules: Sequence[Rule], lines: list[float], across: list[float]) -> set[Position]:
        middles = [(low + high) / 2 for low, high in pairwise(across)]
        return {
            (bisect(lines, rule.at + 0.01) - 1, index)
            for rule in rules
            for index in range(bisect(middles, rule.start), bisect(middles, rule.end))
        }

    above, beside = walls(horizontals, ys, xs), walls(verticals, xs, ys)
    owners: list[list[Position]] = []
    for row in range(len(ys) - 1):
        owners.append([])
        for column in range(len(xs) - 1):
            if column and (column, row) not in beside:
                owners[row].append(owners[row][-1])
            elif row and (row, column) not in above and owners[row - 1][column][1] == column:
                owners[row].append(owners[row - 1][column])
            else:
                owners[row].append((row, column))
    return owners


def _table(grid: _Grid, spans: Sequence[Span], layer: Layer) -> Table | None:
    cells: dict[Position, list[Span]] = defaultdict(list)
    for span in spans:
        y = _middle(span)
        for owner, group in groupby(span.words, lambda word: grid.owner_at((word.x0 + word.x1) / 2, y)):  # noqa: B023
            words = list(group)
            whole = len(words) == len(span.words)
            cells[owner].append(span if whole else make_span(words, span.order, right_to_left=layer.right_to_left))
    lines = {owner: rows_of(content) for owner, content in cells.items()}
    owners = {owner for row in grid.owners for owner in row}
    if len(cells) < max(3, 0.12 * len(owners)) or len({column for _, column in cells}) < 2:
        return None  # a chart, or a box around something

    # Rules that only group rows or columns leave several figures in a cell.
    figures = [sum(is_figure(span.text) for span in content) for content in cells.values()]
    if sum(count for count in figures if count > 1) > max(0.5 * sum(figures), 0.25 * len(spans)):
        return aligned_table(rows_of(span for content in cells.values() for span in content), layer)
    tallest = max(map(len, lines.values()))
    if tallest > 12 and len(cells) < 7:
        return None  # a frame around columns of text
    if tallest > 3 and len({row for row, _ in cells}) <= 2 and _hold_a_row_a_line(list(lines.values())):
        return aligned_table(rows_of(span for content in cells.values() for span in content), layer)

    texts = {
        owner: join_lines(" ".join(span.text for span in row) for row in rows) for owner, rows in lines.items()
    }
    columns = sorted({column for _, column in cells})
    rows = [[grid.owners[row][column] for column in columns] for row in sorted({row for row, _ in cells})]
    ordered = [span for owner in sorted(lines) for row in lines[owner] for span in row]
    bounds = [(grid.xs[column], grid.xs[column + 1]) for column in columns]
    if _is_form(rows):
        return Table([], [[texts[o] for o in dict.fromkeys(row) if o in texts] for row in rows], [], ordered)

    bold = {owner for owner, content in cells.items() if all(span.bold for span in content)}
    titles = 0
    while titles < len(rows) - 2 and len({owner for owner in rows[titles] if owner in texts}) == 1:
        titles += 1
    caption = " ".join(dict.fromkeys(texts[o] for row in rows[:titles] for o in row if o in texts))
    rows = rows[titles:]
    count, is_guess = _header_rows(rows, texts, bold)
    header = [
        " ".join(texts[owner] for owner in dict.fromkeys(column) if owner in texts)
        for column in zip(*rows[:count], strict=True)
    ]
    body = [_row_texts(row, texts) for row in rows[count:]]
    return Table(header, body, bounds, ordered, is_guess, caption)


def _hold_a_row_a_line(cells: Sequence[Sequence[Sequence[Span]]]) -> bool:
    """Cells of equally many lines, none of which runs on into the next."""
    tall = [lines for lines in cells if len(lines) > 2]
    starts = [row[0].text[0] for lines in tall for row in lines]
    alike = len(tall) > 1 and max(map(len, tall)) - min(map(len, tall)) <= 1
    short = all(len(row[0].text.split()) <= 3 for lines in tall for row in lines)
    return alike and (short or sum(map(str.islower, starts)) < 0.3 * len(starts))


def _is_form(rows: Sequence[Sequence[Position]]) -> bool:
    """Each row is divided in its own way, so columns mean nothing."""
    width = len(rows[0])
    return width > 3 and sum(len(set(row)) > 0.7 * width for row in rows) < 0.25 * len(rows)


def _header_rows(
    rows: Sequence[Sequence[Position]], texts: dict[Position, str], bold: set[Position]
) -> tuple[int, bool]:
    """How many rows name the columns, and whether that is a guess."""

    def filled(row: Sequence[Position]) -> list[Position]:
        return [owner for owner in row if owner in texts]

    def is_bold(row: Sequence[Position]) -> bool:
        return all(owner in bold for owner in filled(row))

    def has_figures(row: Sequence[Position]) -> bool:
        return any(is_figure(texts[owner]) for owner in filled(row))

    if len(rows) < 2:
        return 0, False
    stands_out = is_bold(rows[0]) and not all(map(is_bold, rows[1:]))
    if not stands_out:
        labelled = len(rows[0]) == 2 and (rows[0][0] in bold or texts.get(rows[0][0], "").endswith(":"))
        if labelled or has_figures(rows[0]) or any(len(texts[owner]) > 120 for owner in filled(rows[0])):
            return 0, False
    count = 1
    while count < min(MAX_HEADER_ROWS, len(rows) - 1):
        above, row = rows[count - 1], rows[count]
        divides = any(a == b and a in texts and c != d for (a, b), (c, d) in zip(pairwise(above), pairwise(row), strict=True))
        if not divides or (has_figures(row) and not set(above) & set(row)):
            break
        count += 1
    return count, not stands_out and count == 1


def _row_texts(row: Sequence[Position], texts: dict[Position, str]) -> list[str]:
    """A merged value holds for each row and column under it, but a label or a long note is given once."""
    cells = []
    for index, owner in enumerate(row):
        text = texts.get(owner, "")
        again = index > 0 and row[index - 1] == owner
        cells.append("" if again and (owner == row[0] or len(text) > 60) else text)
    return cells
