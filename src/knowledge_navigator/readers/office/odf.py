"""Text and styles in OpenDocument files."""

from collections.abc import Iterable, Iterator

from knowledge_navigator.readers.office.package import Element, attribute, integer, tag

_SPACES = ("s", "tab", "line-break")
# Comments, notes, drawings and the like, which lie inside a paragraph without being part of its text.
ASIDES = ("annotation", "note", "frame", "custom-shape", "rect", "ellipse", "g", "ruby-text", "number")
_LONGEST_INDENT = 200


def paragraph_text(element: Element) -> str:
    parts = [element.text or ""]
    for child in element:
        name = tag(child)
        if name in _SPACES:
            spaces = min(integer(attribute(child, "c"), 1), _LONGEST_INDENT)
            parts.append({"tab": "\t", "line-break": "\n"}.get(name, " " * spaces))
        elif name not in ASIDES and isinstance(child.tag, str):
            parts.append(paragraph_text(child))
        parts.append(child.tail or "")
    return "".join(parts)


class Styles:
    def __init__(self, styles: Iterable[Element] = ()) -> None:
        self._parents: dict[str, str] = {}
        self._weights: dict[str, str] = {}
        for style in styles:
            self.add(style)

    def add(self, style: Element) -> None:
        name = attribute(style, "name") or ""
        if parent := attribute(style, "parent-style-name"):
            self._parents[name] = parent
        if weight := attribute(style.find("{*}text-properties"), "font-weight"):
            self._weights[name] = weight

    def lineage(self, name: str | None) -> Iterator[str]:
        """The style, then those that it is based on."""
        seen = set()
        while name and name not in seen:
            yield name
            seen.add(name)
            name = self._parents.get(name)

    def is_bold(self, name: str | None) -> bool:
        weight = next((self._weights[style] for style in self.lineage(name) if style in self._weights), "")
        return weight == "bold" or integer(weight, 0) >= 600
