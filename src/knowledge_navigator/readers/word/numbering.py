"""Counts list items as Word does: the file holds only the rules, not the numbers that it shows."""

import re
from typing import NamedTuple

from knowledge_navigator.readers.office.numerals import numeral
from knowledge_navigator.readers.office.package import Element, attribute, integer
from knowledge_navigator.readers.word.styles import Style, Styles, flag, value

_LEVELS = 9
_SERIES = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I", "decimalZero": "01"}


class Item(NamedTuple):
    marker: str
    depth: int


class _List(NamedTuple):
    family: str | None
    """Lists made from one definition count on from each other."""
    levels: dict[int, Element]
    restarts: dict[int, int]
    """Where a level starts again, until its first item has used that."""


class Numbering:
    def __init__(self, root: Element, styles: Styles) -> None:
        definitions = {
            attribute(entry, "abstractNumId"): entry for entry in root.iterchildren("{*}abstractNum")
        }
        lists = {attribute(entry, "numId"): entry for entry in root.iterchildren("{*}num")}
        self._lists: dict[str | None, _List] = {}
        self._counts: dict[str | None, dict[int, int]] = {}
        for list_id, entry in lists.items():
            family = value(entry, "abstractNumId")
            if list_style := value(definitions.get(family), "numStyleLink"):
                family = value(lists.get(styles[list_style].list_id), "abstractNumId")
            sources = [definitions[family], entry] if family in definitions else [entry]
            levels = {_index(level): level for source in sources for level in source.iter("{*}lvl")}
            restarts = {
                _index(override): integer(start, 1)
                for override in entry.iterchildren("{*}lvlOverride")
                if (start := value(override, "startOverride"))
            }
            self._lists[list_id] = _List(family, levels, restarts)

    def next_item(self, style: Style, style_id: str | None) -> Item | None:
        found = self._lists.get(style.list_id)
        if found is None:
            return None
        tied = (at for at, level in found.levels.items() if style_id and value(level, "pStyle") == style_id)
        index = integer(style.list_level, 0) % _LEVELS if style.list_level else next(tied, 0)
        level = found.levels.get(index)
        if level is None:
            return Item("-", index + 1)

        counts = self._counts.setdefault(found.family, {})
        for above in range(index):
            counts.setdefault(above, _start(found.levels.get(above)))
        counts[index] = found.restarts.pop(index, counts[index] + 1 if index in counts else _start(level))
        for deeper in [at for at in counts if at > index]:
            if index < integer(value(found.levels.get(deeper), "lvlRestart"), deeper):
                del counts[deeper]

        if value(level, "numFmt") == "bullet":
            return Item("-", index + 1)

        def number(placeholder: re.Match[str]) -> str:
            at = int(placeholder[1]) - 1
            series = value(found.levels.get(at), "numFmt") or ""
            if series == "none":
                return ""
            return numeral(counts.get(at, 1), "" if flag(level, "isLgl") else _SERIES.get(series, ""))

        marker = re.sub(r"%([1-9])", number, value(level, "lvlText") or "").strip()
        return Item(marker, index + 1) if marker else None


def _index(level: Element) -> int:
    return integer(attribute(level, "ilvl"), 0) % _LEVELS


def _start(level: Element | None) -> int:
    return integer(value(level, "start"), 1)
