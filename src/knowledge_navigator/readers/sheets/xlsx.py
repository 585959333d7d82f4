"""The sheets of an XLSX workbook, streamed.

openpyxl either streams without merged cells or holds every cell, and calamine has no number formats.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from knowledge_navigator.readers.bounds import Allowance
from knowledge_navigator.readers.office.drawings import paragraph_text
from knowledge_navigator.readers.office.grid import (
    Emphasis,
    Merge,
    Row,
    Sheet,
    apply_merges,
    emphasis_of,
)
from knowledge_navigator.readers.office.number_formats import BUILT_IN, show_number
from knowledge_navigator.readers.office.package import (
    TRUE,
    Element,
    Package,
    attribute,
    damaged,
    integer,
    tag,
)

_RANGE = re.compile(r"([A-Z]{1,3})(\d+):([A-Z]{1,3})(\d+)")
_ESCAPED_CHARACTER = re.compile(r"_x(00[0-9A-Fa-f]{2})_")
_ENDS_OF_FILLED_ROWS = (b"</v></c></row>", b"</is></c></row>")


class _Style(NamedTuple):
    code: str = "General"
    bold: bool = False


class Workbook:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._part, self._root = package.main_part("workbook")
        sheets = package.linked(self._part, "worksheet")
        Allowance(package.limits).spend(
            rows=sum(package.count(part, *_ENDS_OF_FILLED_ROWS) for part in sheets)
        )
        self._from_1904 = any(flags.get("date1904") in TRUE for flags in self._root.iter("{*}workbookPr"))
        self._styles = _styles(package.linked_tree(self._part, "styles"))
        self._strings = [
            _string(item)
            for part in package.linked(self._part, "sharedStrings")
            for item in package.stream(part, "si")
        ]
        self._allowance = Allowance(package.limits)
        self._uncomputed = 0
        self.hidden: list[str] = []
        self.unread: list[str] = []
        self.warnings: list[str] = []

    def sheets(self) -> Iterator[Sheet]:
        links = self._package.links(self._part)
        for entry in self._root.iterfind("{*}sheets/{*}sheet"):
            name, link = entry.get("name", ""), links.get(attribute(entry, "id") or "")
            if entry.get("state", "visible") != "visible":
                self.hidden.append(name)
            elif link is None:
                self.unread.append(f"sheet {name}")
                self.warnings.append(f"The sheet {name} is missing from the file; save the file again.")
            elif link.kind == "worksheet":
                self._uncomputed = 0
                yield Sheet(name, self._rows(link.part), self._text_boxes(link.part))
                if self._uncomputed:
                    self.unread.append(f"formulas on sheet {name}")
                    self.warnings.append(
                        f"The sheet {name} has formulas with no saved result ({self._uncomputed:,}); "
                        "open the file in a spreadsheet program and save it."
                    )

    def _rows(self, part: str) -> list[Row]:
        rows, merges, number = [], [], 0
        headers = self._declared_headers(part)
        for element in self._package.stream(part, "row", "mergeCell"):
            if tag(element) == "mergeCell":
                merges += _ranges(element)
                continue
            number = integer(element.get("r"), number + 1)
            row = self._row(element, number)
            if row.cells:
                self._allowance.spend(rows=1, cells=len(row.cells))
                rows.append(row)
                if number in headers:
                    row.emphasis = Emphasis.ROW
        rows.sort(key=lambda row: row.number)
        apply_merges(rows, merges)
        return rows

    def _row(self, element: Element, number: int) -> Row:
        cells, bold, column, plain = {}, [], -1, _Style()
        for cell in element:
            reference = cell.get("r")
            column = _column(reference.rstrip("0123456789")) if reference else column + 1
            if len(cell):
                style = self._styles.get(cell.get("s", "0"), plain)
                if text := self._text(cell, style).strip():
                    cells[column] = text
                    bold.append(style.bold)
        return Row(number, cells, emphasis_of(bold))

    def _text(self, cell: Element, style: _Style) -> str:
        kind, last = cell.get("t", "n"), cell[-1]  # mostly the value, and far quicker than a search
        if kind == "inlineStr":
            return "".join(map(_string, cell.iterchildren("{*}is")))
        value = last.text if str(last.tag).endswith("}v") else cell.findtext("{*}v")
        if not value:
            self._uncomputed += kind == "n" and cell.find("{*}f") is not None
            return ""
        if kind == "s":
            if not 0 <= (index := integer(value, -1)) < len(self._strings):
                raise damaged("the text of some cells is missing")
            return self._strings[index]
        if kind == "b":
            return "TRUE" if value in TRUE else "FALSE"
        if kind == "d":
            return value.removesuffix("Z").removesuffix("T00:00:00").replace("T", " ")
        try:
            number = float(value) if kind == "n" else None
        except ValueError:
            number = None
        return (
            _unescape(value) if number is None else show_number(number, style.code, from_1904=self._from_1904)
        )

    def _declared_headers(self, part: str) -> set[int]:
        tables = map(self._package.tree, self._package.linked(part, "table"))
        return {area.top for table in tables if table.get("headerRowCount") != "0" for area in _ranges(table)}

    def _text_boxes(self, part: str) -> list[str]:
        paragraphs = self._package.linked_tree(part, "drawing").iterfind("{*}*/{*}sp/{*}txBody/{*}p")
        return list(filter(None, map(paragraph_text, paragraphs)))


def _styles(root: Element) -> dict[str, _Style]:
    codes = BUILT_IN | {
        integer(entry.get("numFmtId"), -1): entry.get("formatCode", "")
        for entry in root.iterfind("{*}numFmts/{*}numFmt")
    }
    bold_fonts = {
        str(index)
        for index, font in enumerate(root.iterfind("{*}fonts/*"))
        if any(flag.get("val", "1") in TRUE for flag in font.iter("{*}b"))
    }
    return {
        str(index): _Style(
            codes.get(integer(style.get("numFmtId"), 0), ""), style.get("fontId") in bold_fonts
        )
        for index, style in enumerate(root.iterfind("{*}cellXfs/{*}xf"))
    }


def _string(item: Element) -> str:
    """Its runs, without the phonetic guide that Japanese text carries."""
    runs = (
        child.text if tag(child) == "t" else child.findtext("{*}t") for child in item if tag(child) != "rPh"
    )
    return _unescape("".join(filter(None, runs)))


def _unescape(text: str) -> str:
    return _ESCAPED_CHARACTER.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


@cache
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(letters.upper()[:-4:-1])) - 1


def _ranges(element: Element) -> list[Merge]:
    return [
        Merge(int(top), _column(left), int(bottom), _column(right))
        for left, top, right, bottom in _RANGE.findall(element.get("ref", ""))
    ]
