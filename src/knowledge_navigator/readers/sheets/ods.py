"""The sheets of an OpenDocument spreadsheet, streamed. The file holds each value as it is shown."""

from collections.abc import Iterator
from functools import cache

from knowledge_navigator.readers.bounds import Allowance
from knowledge_navigator.readers.office.grid import Merge, Row, Sheet, apply_merges, emphasis_of
from knowledge_navigator.readers.office.odf import Styles, paragraph_text
from knowledge_navigator.readers.office.package import Element, Package, attribute, integer, tag

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_STORED_VALUES = ("date-value", "time-value", "boolean-value", "string-value", "value")


class Workbook:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._styles = Styles(package.tree("styles.xml").iter("{*}style") if "styles.xml" in package else ())
        self._is_bold = cache(self._styles.is_bold)
        self._allowance = Allowance(package.limits)
        self.hidden: list[str] = []

    def sheets(self) -> Iterator[Sheet]:
        rows: list[Row] = []
        merges: list[Merge] = []
        hiding_styles, number = set(), 1
        for element in self._package.stream("content.xml", "style", "table-row", "table"):
            if tag(element) == "style":
                self._styles.add(element)
                if attribute(element.find("{*}table-properties"), "display") == "false":
                    hiding_styles.add(attribute(element, "name"))
            elif tag(element) == "table-row":
                repeats = _count(element, "number-rows-repeated")
                rows += self._rows(element, range(number, number + repeats), merges)
                number += repeats
            else:
                name = element.get(f"{_TABLE}name", "")
                if element.get(f"{_TABLE}style-name") in hiding_styles:
                    self.hidden.append(name)
                else:
                    apply_merges(rows, merges)
                    yield Sheet(name, rows)
                rows, merges, number = [], [], 1

    def _rows(self, element: Element, numbers: range, merges: list[Merge]) -> list[Row]:
        """Equal rows and cells are stored once, and the empty rest of a sheet as a million repeats."""
        cells: dict[int, str] = {}
        bold, column = [], 0
        for cell in element:
            repeats = _count(cell, "number-columns-repeated")
            if cell.tag == f"{_TABLE}table-cell" and (text := _text(cell)):
                self._allowance.spend(cells=repeats * (numbers.stop - numbers.start))
                cells.update(dict.fromkeys(range(column, column + repeats), text))
                bold.append(self._is_bold(cell.get(f"{_TABLE}style-name")))
                down, across = _count(cell, "number-rows-spanned"), _count(cell, "number-columns-spanned")
                if down > 1 or across > 1:
                    merges.append(Merge(numbers.start, column, numbers.start + down - 1, column + across - 1))
            column += repeats
        if not cells:
            return []
        self._allowance.spend(rows=len(numbers))
        return [Row(number, cells.copy(), emphasis_of(bold)) for number in numbers]


def _count(element: Element, name: str) -> int:
    value = element.get(_TABLE + name)
    return max(1, integer(value, 1)) if value else 1


def _text(cell: Element) -> str:
    if paragraphs := list(cell.iterchildren("{*}p")):
        return " ".join(map(paragraph_text, paragraphs)).strip()
    return next(filter(None, (attribute(cell, name) for name in _STORED_VALUES)), "").strip()
