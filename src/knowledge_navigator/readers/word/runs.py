"""The text of a Word paragraph as it reads with every tracked change accepted."""

from dataclasses import dataclass, field

from knowledge_navigator.readers.office.package import Element, attribute, children, integer, tag
from knowledge_navigator.readers.word.styles import Style, Styles, child, flag, value

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_ASIDES = ("footnoteReference", "endnoteReference", "txbxContent", "chart", "relIds")
_NOT_SHOWN = ("del", "moveFrom", "pPr", "rPr", "sdtPr", "rt", "instrText", "delText")
# Characters of the Symbol and Wingdings fonts that carry meaning, by their code there.
_SYMBOLS = {
    "Symbol": dict(zip("abdlmpsDW£³±´°®¹»-", "αβδλμπσΔΩ≤≥±×°→≠≈−", strict=True)),
    "Wingdings": dict(zip("üûþý¨àè", "✓✗☑☒☐→→", strict=True)),
}
_OPERATORS = {"den": "/", "sup": "^", "sub": "_"}


def is_placeholder(element: Element) -> bool:
    """An unfilled form field, which shows "Click or tap here to enter text"."""
    return tag(element) == "sdt" and flag(child(element, "sdtPr"), "showingPlcHdr")


@dataclass
class Runs:
    styles: Styles
    fields: list[bool]
    """For each open field, whether its code has ended and its result begun. Fields can span paragraphs."""
    parts: list[str] = field(default_factory=list)
    asides: list[Element] = field(default_factory=list)
    """Notes, text boxes and graphics, to be read after the paragraph."""
    is_bold: bool = True

    def collect(self, element: Element, style: Style) -> None:
        for node in children(element):
            name = tag(node)
            if name == "t":
                self._add(node.text or "", style)
            elif name in _NOT_SHOWN or is_placeholder(node):
                continue
            elif name == "r":
                self._collect_run(node, style)
            elif name in _CHARACTERS:
                self._add(_CHARACTERS[name], style)
            elif name in _ASIDES:
                self.asides += [] if style.hidden else [node]
            elif name == "fldChar":
                self._track_field(attribute(node, "fldCharType"))
            elif name == "sym":
                code = chr(integer(attribute(node, "char"), 0, base=16) & 0xFF)
                self._add(_SYMBOLS.get(attribute(node, "font") or "", {}).get(code, " "), style)
            elif name in ("num", "d", *_OPERATORS):
                self._collect_formula(node, style)
            else:
                self.collect(node, style)

    def _collect_run(self, run: Element, style: Style) -> None:
        properties = child(run, "rPr")
        if properties is not None:
            own = self.styles[value(properties, "rStyle")]
            style = style._replace(bold=style.bold or own.bold, hidden=style.hidden or own.hidden)
            style = style.with_run(properties)
            follows_digit = self.parts and self.parts[-1][-1:].isdigit()
            if follows_digit and value(properties, "vertAlign") == "superscript":
                exponent = (run.findtext("{*}t") or "").lstrip("-−")
                self._add("^" if exponent[:1].isdigit() else "", style)  # or 10³ would read as 103
        self.collect(run, style)

    def _collect_formula(self, node: Element, style: Style) -> None:
        """A part of an equation on one line, as in (a+b)/2."""
        start = len(self.parts)
        self.collect(node, style)
        if text := "".join(self.parts[start:]):
            is_grouped = tag(node) == "d" or not text.isalnum()
            self.parts[start:] = [_OPERATORS.get(tag(node), ""), f"({text})" if is_grouped else text]

    def _track_field(self, event: str | None) -> None:
        if event == "begin":
            self.fields.append(False)
        elif self.fields and event == "separate":
            self.fields[-1] = True
        elif self.fields:
            self.fields.pop()

    def _add(self, text: str, style: Style) -> None:
        if text and not style.hidden and all(self.fields):
            self.parts.append(text)
            self.is_bold = self.is_bold and (style.bold or text.isspace())
