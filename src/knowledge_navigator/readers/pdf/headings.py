"""Which passages are headings, and of what level."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from knowledge_navigator.domain.blocks import BlockKind
from knowledge_navigator.readers.pdf.model import Passage, usual_size
from knowledge_navigator.readers.pdf.text import word_count

MAX_LEVEL = 6
MAX_WORDS = 24

_NUMBERED = re.compile(r"(\d{1,2}(?:\.\d{1,2})*)\.? +(?=[^\W\d_])")
_CAPTION = re.compile(r"(?:table|fig(?:ure|\.)|表|图) ?\d", re.IGNORECASE)
_LETTERS = re.compile(r"[^\W\d_]{2}")


class _Style(NamedTuple):
    """Sorts from the most prominent."""

    smallness: int
    plain: bool
    depth: int
    lower_case: bool
    italic: bool


def mark_headings(pages: Sequence[Sequence[Passage]]) -> None:
    """Turn short passages that stand out from the body text into headings."""
    body = usual_size(passage for page in pages for passage in page)
    headings: list[tuple[Passage, _Style]] = []
    for page in pages:
        long = [passage for passage in page if passage.lines > 2]
        local = max(body, usual_size(long)) if sum(len(passage.text) for passage in long) > 400 else body
        outdent = 0
        for passage, following in zip(page, [*page[1:], None], strict=False):
            # What is indented under a numbered heading is not inside a list.
            outdent = min(outdent, passage.level - (passage.kind is BlockKind.LIST_ITEM))
            if style := _style(passage, following, local):
                headings.append((passage, style))
                outdent = passage.level
            passage.level -= outdent
    # A heading is one level under the last more prominent one, so a cover's many sizes use up no levels.
    open_styles: list[_Style] = []
    for passage, style in headings:
        while open_styles and open_styles[-1] >= style:
            open_styles.pop()
        open_styles.append(style)
        passage.text = f"{passage.marker} {passage.text}".strip()
        passage.kind, passage.level, passage.marker = BlockKind.HEADING, min(len(open_styles), MAX_LEVEL), ""


def _style(passage: Passage, following: Passage | None, body: float) -> _Style | None:
    text, words = passage.text, word_count(passage.text)
    if passage.kind is BlockKind.CODE or passage.marker == "-" or passage.lines > 3 or words > MAX_WORDS:
        return None
    if not _LETTERS.search(text) or _CAPTION.match(text) or text[-1] in ",;，；。" or text[0] == "(":
        return None
    numbered = _NUMBERED.match(f"{passage.marker} {text}".lstrip())
    depth = numbered[1].count(".") if numbered else 0
    is_sentence = text[-1] == "." and words > (10 if passage.bold else 5)
    if is_sentence or (text[0].islower() and passage.size < (1.14 if passage.bold else 1.3) * body):
        return None
    large = passage.size > 1.14 * body
    leads_text = following is not None and word_count(following.text) > 12 and passage.lines == 1
    set_apart = (text.isupper() and len(text) > 5) or passage.italic or depth > 0
    bare = text[-1] not in ".:" and words <= 12
    if large or (passage.size > 0.88 * body and (passage.bold or (leads_text and set_apart and bare))):
        return _Style(-round(passage.size), not passage.bold, depth, not text.isupper(), passage.italic)
    return None
