"""What an Office or OpenDocument file declares about itself."""

import re
from collections.abc import Sequence

from knowledge_navigator.domain.blocks import Block
from knowledge_navigator.errors import ReadError
from knowledge_navigator.readers.office.package import Package, tag

_KEYS = {
    "title": "title",
    "contentStatus": "status",
    "version": "version",
}
_OPENING_BLOCKS = 200


def metadata(
    package: Package, name: str, blocks: Sequence[Block], *, shown_title: str = ""
) -> dict[str, str]:
    """A title that the document shows wins over the one in its properties."""
    found: dict[str, str] = {}
    for part in ["meta.xml"] if "meta.xml" in package else package.linked("", "core-properties"):
        try:
            properties = package.tree(part)
        except ReadError:  # the text is still worth having
            continue
        for element in properties.iter():
            if tag(element) in _KEYS and (value := " ".join((element.text or "").split())):
                found[_KEYS[tag(element)]] = value
    declared = found.pop("title", "")
    if title := shown_title or (declared if _is_believable(declared, name, blocks) else ""):
        found["title"] = title
    return found


def _is_believable(title: str, name: str, blocks: Sequence[Block]) -> bool:
    """A title left by a template, or by the file that this one was copied from, is about something else."""
    words = re.findall(r"[^\W\d_]{2,}", title.casefold())
    opening = " ".join([name, *(block.text for block in blocks[:_OPENING_BLOCKS])]).casefold()
    return 2 * sum(word in opening for word in words) > len(words)


def require_text(package: Package, blocks: Sequence[Block]) -> None:
    if not blocks and package.has_pictures:
        raise ReadError("empty", "The file holds only pictures; export it as PDF, which OCR can read.")
