"""Repairing the characters that fonts report."""

import re
import unicodedata

WIDE_LIGATURE = "\x0e"
"""TeX's code for ffi, which also stands for any unnamed glyph of that width."""

_PRESENTATION_FORM = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2e80-\u2fdf]+")
_UNNAMED = "\x00-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd"
_UNPRINTABLE = re.compile(f"[{_UNNAMED}\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff\ufffe\uffff]")
_BETWEEN_DIGITS = re.compile(rf"(?<=\d)[{_UNNAMED}]+(?=\d)")
_ACCENTS = dict(zip("´¨ˆ˜ˇ˘¸˚", "\u0301\u0308\u0302\u0303\u030c\u0306\u0327\u030a", strict=True))
_LOOSE_ACCENT = re.compile("(´(?=[aeiouyı])|[¨ˆ˜ˇ˘¸˚])([a-zı])", re.IGNORECASE)

# TeX's two encodings, and what macOS and Word make of the ligatures of TeX's fonts and Calibri.
_LIGATURES = {
    **dict(
        zip("\x0b\x0c\x0d\x0e\x0f\x1b\x1c\x1d\x1e\x1f", ["ff", "fi", "fl", "ffi", "ffl"] * 2, strict=True)
    ),
    "↵": "ff",
    "Ɵ": "ti",
    "Ʃ": "tt",
    "ƫ": "tti",
}
_LIGATURE = re.compile(
    f"(?<=[a-z]{{2}})[{_UNNAMED}↵ƟƩƫ](?![^\\W_a-z])|[{_UNNAMED}↵ƟƩƫ](?=[a-z]{{2}})|(?<=\\b[Oo])[↵\x0b\x1b]"
)
# Which letters an unnamed ligature most often stands for, by what follows it.
_GUESSES = [
    (re.compile(r"on|ve|ng|ous|al|me"), "ti"),
    (re.compile(r"[aouy]|ex"), "fl"),
    (re.compile(r"e[crnd]"), "ff"),
]

# The Symbol font has no Unicode map, so programs report its codes in the private area.
_SYMBOLS = str.maketrans(
    {
        chr(0xF000 + ord(code)): char
        for code, char in zip(
            "abgdehqlmprstfcwDSW+-=<>()%£³±´°¹»®¬¸¥·ÒÓÔ",
            "αβγδεηθλμπρστφχωΔΣΩ+−=<>()%≤≥±×°≠≈→←÷∞•®©™",
            strict=True,
        )
    }
)


def clean(text: str, *, symbol_font: bool = False) -> str:
    """A word with its ligatures expanded, accents on their letters, and nothing unprintable."""
    if text.isascii() and text.isprintable():
        return text
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    text = text.translate(_SYMBOLS) if symbol_font else text
    if len(text) == 1 and "\ue000" <= text <= "\uf8ff":
        return "•"
    text = _PRESENTATION_FORM.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    text = _LOOSE_ACCENT.sub(lambda match: match[2].replace("ı", "i") + _ACCENTS[match[1]], text)
    text = _BETWEEN_DIGITS.sub(" ", _LIGATURE.sub(_letters, text))
    return unicodedata.normalize("NFC", _UNPRINTABLE.sub("", text)).strip()


def _letters(ligature: re.Match[str]) -> str:
    if known := _LIGATURES.get(ligature[0]):
        return known
    before, after = ligature.string[: ligature.start()], ligature.string[ligature.end() :]
    if not (before[-1:].isalpha() and after[:1].isalpha()):
        return ""  # at the edge of a word it is as likely a quotation mark
    return next((letters for pattern, letters in _GUESSES if pattern.match(after)), "fi")
