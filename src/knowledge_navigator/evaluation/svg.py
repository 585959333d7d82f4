"""The few shapes that the plots are drawn with.

Shapes carry attributes and no styles, so a page with a strict content security policy can show them, and
text takes the page's own colour.
"""

from xml.etree.ElementTree import Element, SubElement, tostring

INK = "currentColor"


class Drawing:
    def __init__(self, width: float, height: float, description: str) -> None:
        frame = {
            "viewBox": f"0 0 {width:g} {height:g}",
            "font-size": "13",
            "font-family": "system-ui, sans-serif",
        }
        self._root = Element("svg", frame, xmlns="http://www.w3.org/2000/svg", role="img")
        self._root.set("aria-label", description)

    def text(self, x: float, y: float, text: str, *, anchor: str = "start", **look: float | str) -> None:
        self._add(
            "text", x=x, y=y, text_anchor=anchor, dominant_baseline="middle", fill=INK, **look
        ).text = text

    def box(
        self, x: float, y: float, width: float, height: float, tip: str = "", **look: float | str
    ) -> None:
        self._add("rect", tip, x=x, y=y, width=width, height=height, **look)

    def dot(self, x: float, y: float, radius: float, tip: str, **look: float | str) -> None:
        self._add("circle", tip, cx=x, cy=y, r=radius, **look)

    def line(self, *points: tuple[float, float], stroke: str = INK, **look: float | str) -> None:
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        self._add("polyline", points=path, fill="none", stroke=stroke, **look)

    def svg(self) -> str:
        return tostring(self._root, encoding="unicode")

    def _add(self, tag: str, tip: str = "", /, **attributes: float | str) -> Element:
        element = SubElement(self._root, tag)
        for name, value in attributes.items():
            element.set(name.replace("_", "-"), value if isinstance(value, str) else f"{round(value, 2):g}")
        if tip:
            SubElement(element, "title").text = tip
        return element
