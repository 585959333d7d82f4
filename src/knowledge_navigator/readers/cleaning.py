"""Makes the text of every reader fit to store, search and show."""

import re
import unicodedata
from dataclasses import replace

from knowledge_navigator.domain.blocks import Block, BlockKind, Place, Reading, join_cells, split_cells
from knowledge_navigator.errors import ReadError

_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_TERMINAL_STYLE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# Controls, soft hyphens, zero-width spaces, direction marks, surrogates, non-characters and the
# invisible tag letters. The zero-width joiners stay: Persian and Indic spelling needs them.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069"
    "\ud800-\udfff\ufeff\ufffc\ufffe\uffff\U000e0000-\U000e007f]"
)
_UNDECODED = re.compile("[\x01-\x08\x0e-\x1a\ufffd]")
_MOST_UNDECODED = 0.2
_TABLE_KINDS = (BlockKind.TABLE_HEADER, BlockKind.TABLE_ROW)


def clean(reading: Reading) -> Reading:
    """Raises ReadError when no text is left, or only garbage."""
    whole = "".join(block.text for block in reading.blocks)
    if len(_UNDECODED.findall(whole)) > _MOST_UNDECODED * len(whole):
        raise ReadError("corrupt", "It holds binary data where text should be. Save it again as UTF-8 text.")
    blocks = [block for block in map(_clean_block, reading.blocks) if block.text.strip("| ")]
    if not blocks:
        cause = " ".join(reading.warnings) or "Check that it is the file that you meant."
        raise ReadError("empty", f"It holds no text. {_line(cause)}")
    metadata = {key: text for key, value in reading.metadata.items() if (text := _line(value))}
    if "title" not in metadata and blocks[0].kind is BlockKind.HEADING:
        metadata["title"] = blocks[0].text
    return Reading(blocks, metadata, tuple(map(_line, reading.warnings)), tuple(map(_line, reading.unread)))


def _clean_block(block: Block) -> Block:
    if block.kind is BlockKind.CODE:
        text = "\n".join(line.rstrip() for line in _visible(block.text).splitlines()).strip("\n")
    elif block.kind in _TABLE_KINDS:
        text = join_cells(split_cells(_visible(block.text)))
    else:
        text = _line(block.text)
    if block.anchor and not block.anchor.isprintable():
        block = replace(block, anchor=_line(block.anchor))
    place = block.place
    if not f"{place.page_label}{place.sheet}{place.part}".isprintable():
        names = (name and _line(name) for name in (place.page_label, place.sheet, place.part))
        block = replace(block, place=Place(place.page, *names))
    return block if text == block.text else replace(block, text=text)


def _line(text: str) -> str:
    return " ".join(_visible(text).split())


def _visible(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text
    text = _INVISIBLE.sub("", _TERMINAL_STYLE.sub("", text))
    return unicodedata.normalize("NFC", text.translate(_LIGATURES))
