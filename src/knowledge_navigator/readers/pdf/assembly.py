"""From laid-out pages to a document's blocks, with an account of what could not be read."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from knowledge_navigator.domain.blocks import Block, BlockKind, Place, Reading, join_cells
from knowledge_navigator.errors import ReadError
from knowledge_navigator.readers import ocr
from knowledge_navigator.readers.pdf.furniture import without_furniture
from knowledge_navigator.readers.pdf.headings import mark_headings
from knowledge_navigator.readers.pdf.hyphens import rejoiner
from knowledge_navigator.readers.pdf.layout import Element, lay_out
from knowledge_navigator.readers.pdf.model import Missing, Page, Passage, Table

_EXPLANATIONS = {
    Missing.SCANNED: f"the text is in a picture. {ocr.REMEDY}",
    Missing.GARBLED: f"a font does not say which letters it draws. {ocr.REMEDY}",
    Missing.ILLEGIBLE: "OCR could not make out the text. Scan it again, or export it with its text.",
    Missing.DAMAGED: "the file is damaged there. Download or export it again.",
}


def assemble(pages: Iterable[Page], metadata: Mapping[str, str]) -> Reading:
    laid_out: list[tuple[Place, list[Element]]] = []
    missing: dict[Missing, list[int]] = defaultdict(list)
    blank = []
    for page in without_furniture(pages):
        elements = [element for layer in page.layers for element in lay_out(layer)]
        for element in elements:
            element.spans = []  # most of the memory, and no longer needed
        if laid_out:
            _continue_table(laid_out[-1][1], elements)
        laid_out.append((Place(page=page.number, page_label=page.label), elements))
        if page.missing:
            missing[page.missing].append(page.number)
        elif not elements:
            blank.append(page.number)

    problems = [f"Could not read {_named(numbers)}: {_EXPLANATIONS[why]}" for why, numbers in missing.items()]
    if not any(elements for _, elements in laid_out):
        if missing.keys() & {Missing.SCANNED, Missing.GARBLED}:
            raise ReadError("needs_ocr", " ".join(problems))
        if missing:
            raise ReadError("corrupt" if Missing.DAMAGED in missing else "unreadable", " ".join(problems))
        raise ReadError("empty", "No page has any text. Check that this is the right file.")

    mark_headings([[e for e in elements if isinstance(e, Passage)] for _, elements in laid_out])
    rejoin = rejoiner([text for _, elements in laid_out for element in elements for text in _texts(element)])
    blocks = [block for place, elements in laid_out for e in elements for block in _blocks(e, place, rejoin)]
    unread = sorted(number for numbers in missing.values() for number in numbers)
    return Reading(
        [block for block in blocks if block.text.strip(" |")],
        metadata,
        warnings=problems + ([f"No text on {_named(blank)}."] if blank else []),
        unread=[_named(run) for run in _runs(unread)],
    )


def _continue_table(previous: Sequence[Element], elements: Sequence[Element]) -> None:
    """Give a table that runs on from the page before its column names."""
    before = next((e for e in previous[:-4:-1] if isinstance(e, Table)), None)
    index, table = next(((i, e) for i, e in enumerate(elements[:2]) if isinstance(e, Table)), (0, None))
    if not before or not table or not before.header or not table.columns or table.header == before.header:
        return
    if table.header and not (table.header_is_guess and index == 0 and before is previous[-1]):
        return
    places = [
        max(
            range(len(before.columns)),
            key=lambda at: min(x1, before.columns[at][1]) - max(x0, before.columns[at][0]),
        )
        for x0, x1 in table.columns
    ]
    if len(set(places)) < len(places) or len(places) < 0.7 * len(before.columns):
        return
    rows = [table.header, *table.rows] if table.header else table.rows
    if table.caption:
        rows, table.caption = [[table.caption], *rows], ""
    placed = (dict(zip(places, row, strict=False)) for row in rows)
    table.rows = [[cells.get(at, "") for at in range(len(before.columns))] for cells in placed]
    table.header, table.columns = before.header, before.columns


def _texts(element: Element) -> list[str]:
    if isinstance(element, Passage):
        return [element.text]
    return [element.caption, *(" ".join(row) for row in [element.header, *element.rows])]


def _blocks(element: Element, place: Place, rejoin: Callable[[str], str]) -> Iterator[Block]:
    if isinstance(element, Passage):
        yield Block(element.kind, rejoin(element.text), place, element.level, element.marker)
        return
    yield Block(BlockKind.PARAGRAPH, rejoin(element.caption), place)
    yield Block(BlockKind.TABLE_HEADER, join_cells(map(rejoin, element.header)), place)
    for row in element.rows:
        # A subheading inside a table has no empty cells to keep in position.
        yield Block(BlockKind.TABLE_ROW, join_cells(map(rejoin, row if any(row[1:]) else row[:1])), place)


def _runs(numbers: Sequence[int]) -> list[list[int]]:
    return [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]


def _named(numbers: Sequence[int]) -> str:
    """ "page 3", or "pages 3-5, 9"."""
    ranges = (f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in _runs(numbers))
    return f"page{'s' if len(numbers) > 1 else ''} {', '.join(ranges)}"
