"""When two texts, or two names of a document, count as the same.

This stays apart from the search's own analyser, so that a change to the product never moves the yardstick.
"""

import re
import unicodedata
from collections.abc import Iterable

_WIDE = "\u3000-\u30ff\u3400-\u9fff\uac00-\ud7af\uff00-\uffef"
_MARKER = re.compile(r"\[\d+\]")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3})")
_EMPTY_DECIMALS = re.compile(r"(?<=\d)\.0+(?![\d.]*\d)")
_TOKEN = re.compile(rf"\d+(?:\.\d+)*|[{_WIDE}]|[^\W\d_{_WIDE}]+")

_ARTICLES = frozenset(("a", "an", "the"))
_GLUE = frozenset("and are as at be by for from in is it of on or that this to was were which with".split())


def tokens(text: str) -> list[str]:
    """Words and numbers, without case, punctuation, articles or citation markers. 1,200.00 is 1200."""
    folded = _MARKER.sub(" ", unicodedata.normalize("NFKC", text).casefold())
    found = _TOKEN.findall(_EMPTY_DECIMALS.sub("", _THOUSANDS.sub("", folded)))
    return [token for token in found if token not in _ARTICLES]


def content_words(text: str) -> set[str]:
    return set(tokens(text)) - _GLUE


def has_phrase(text: str, phrase: str) -> bool:
    have, want = tokens(text), tokens(phrase)
    return bool(want) and any(have[at : at + len(want)] == want for at in range(len(have)))


def share_found(wanted: set[str], text: str) -> float:
    """The share of these words that the text holds; 1 when there are none."""
    return len(wanted.intersection(tokens(text))) / len(wanted) if wanted else 1.0


def names_of(source: str) -> set[str]:
    """The names by which a question set may call a document: its path, from any folder on."""
    parts = unicodedata.normalize("NFC", source).replace("\\", "/").split("/")
    return {"/".join(parts[first:]) for first in range(len(parts))}


def gold_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./")


def is_gold(source: str, gold: Iterable[str]) -> bool:
    return not names_of(source).isdisjoint(map(gold_name, gold))


def gold_found(gold: Iterable[str], sources: Iterable[str]) -> list[bool]:
    """For each gold document, whether it is among the sources."""
    names = {name for source in sources for name in names_of(source)}
    return [gold_name(name) in names for name in gold]
