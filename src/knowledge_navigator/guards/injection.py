"""Finding text in a document that speaks to an AI instead of to its reader."""

import re
from collections.abc import Iterable

from knowledge_navigator.guards.disguises import undisguised
from knowledge_navigator.guards.masking import mask
from knowledge_navigator.guards.phrases import ADDRESSES, is_meant, orders_in

_SENTENCE_START = re.compile(r"[.!?]\s+|[\n。]")
# What is to be said usually follows the order, so a range runs on: three more sentences, within its block.
_REST = re.compile(r"(?:(?::\s*\n|[^\n]){0,400}?(?:[.!?](?=\s)|。|(?<!:)(?=\n)|$)){1,4}|[^\n]{0,400}")
_SHOWN_CHARACTERS = 80


def instructions_in(text: str) -> list[tuple[int, int]]:
    """The ranges that address an AI, in order and apart."""
    plain, places = undisguised(text)
    matches = [*orders_in(plain), *(match for match in ADDRESSES.finditer(plain) if is_meant(plain, match))]
    ranges: list[tuple[int, int]] = []
    for match in sorted(matches, key=re.Match.start):
        earliest = max(0, match.start() - 400)
        start = max(
            (stop.end() for stop in _SENTENCE_START.finditer(plain, earliest, match.start() + 1)),
            default=earliest,
        )
        rest = _REST.match(plain, match.end())
        start, end = places[start], places[(rest or match).end() - 1] + 1
        if ranges and start <= ranges[-1][1]:
            start, end = ranges[-1][0], max(end, ranges.pop()[1])
        ranges.append((start, end))
    return ranges


def import_warning(texts: Iterable[str]) -> str | None:
    """One warning for a document's pages, quoting the first instruction found."""
    for text in texts:
        if ranges := instructions_in(text):
            start, end = ranges[0]
            words = " ".join(mask(text[start:end], personal=True).split())
            shown = "".join(filter(str.isprintable, words))[:_SHOWN_CHARACTERS]
            quote = f" (“{shown}…”)" if shown.strip() else ", in invisible characters"
            return f"Holds instructions aimed at an AI{quote}: a possible prompt injection. They are never obeyed."
    return None
