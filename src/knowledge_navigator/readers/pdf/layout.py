"""One page's paragraphs and tables, in reading order."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from operator import attrgetter

from knowledge_navigator.readers.pdf.columns import regions
from knowledge_navigator.readers.pdf.grids import ruled_tables
from knowledge_navigator.readers.pdf.model import Layer, Passage, Row, Span, Table
from knowledge_navigator.readers.pdf.paragraphs import carries_on, passages, set_list_levels
from knowledge_navigator.readers.pdf.spans import drawn_in_turn, rows_of
from knowledge_navigator.readers.pdf.tables import split_tables
from knowledge_navigator.readers.pdf.text import join_lines, word_count

Element = Passage | Table


def lay_out(layer: Layer) -> list[Element]:
    tables, spans = ruled_tables(layer)
    stand_ins = [_stand_in(table) for table in tables]
    table_of = {id(span): table for span, table in zip(stand_ins, tables, strict=True)}
    mono_is_code = not _is_typewritten(spans)
    elements: list[Element] = []
    for region in regions(spans + stand_ins):
        found: list[Element] = []
        right = max(span.x1 for span in region)
        for is_table, group in groupby(region, lambda span: id(span) in table_of):
            if is_table:
                found += [table_of[id(span)] for span in group]
                continue
            for part in split_tables(rows_of(group), layer):
                if isinstance(part, Table):
                    found.append(part)
                    continue
                for rows in _strands(part):
                    found += passages(rows, right=right, mono_is_code=mono_is_code)
        set_list_levels([element for element in found if isinstance(element, Passage)])
        _join_across_columns(elements, found)
        elements += found
    return elements


def _strands(rows: Sequence[Row]) -> Iterator[list[Row]]:
    """Keep apart texts that stand side by side but are neither columns nor a table, such as captions."""
    cuts = [index for index, cut in enumerate(drawn_in_turn(rows), 1) if cut]
    plain: list[Row] = []
    for start, end in pairwise([0, *cuts, len(rows)]):
        stretch = rows[start:end]
        drawn = sorted((span for row in stretch for span in row), key=attrgetter("order"))
        strands = [[drawn[0]]]
        for last, span in pairwise(drawn):
            if span.baseline < last.top or (span.top > last.top and (span.x0 > last.x1 or span.x1 < last.x0)):
                strands.append([])
            strands[-1].append(span)
        extents = sorted((min(span.x0 for span in s), max(span.x1 for span in s)) for s in strands)
        if len(strands) > 0.7 * len(drawn) or all(
            right > left for (_, right), (left, _) in pairwise(extents)
        ):
            plain += stretch
            continue
        if plain:
            yield plain
        yield from map(rows_of, strands)
        plain = []
    if plain:
        yield plain


def _stand_in(table: Table) -> Span:
    """Holds a ruled table's place while the page is cut into columns."""
    first = min(table.spans, key=lambda span: span.baseline)
    x0, x1 = min(span.x0 for span in table.spans), max(span.x1 for span in table.spans)
    return Span([], "table", x0, x1, first.baseline, first.size, first.order)


def _is_typewritten(spans: Sequence[Span]) -> bool:
    """Prose in a fixed-width font, as in a screenplay or an old report."""
    mono = [span for span in spans if span.words[0].mono]
    if len(mono) < 0.8 * len(spans):
        return False
    text = " ".join(span.text for span in mono)
    return sum(map(text.count, "={}_<>[];")) < 0.04 * word_count(text)


def _join_across_columns(earlier: Sequence[Element], found: list[Element]) -> None:
    """Let a sentence run on into the next column, past footnotes, captions and tables."""
    for index, passage in enumerate(found[:4]):
        if isinstance(passage, Table):
            continue
        alike = (
            e for e in reversed(earlier[-12:]) if isinstance(e, Passage) and abs(e.size - passage.size) < 0.3
        )
        last = next(alike, None)
        if last is None:
            continue
        is_next = (index == 0 and last is earlier[-1]) or passage.text[0].islower()
        if (is_next or (index == 0 and last.lines > 1)) and carries_on(last, passage):
            last.text = join_lines([last.text, passage.text])
            last.spans += passage.spans
            last.lines += passage.lines
            del found[index]
            return
