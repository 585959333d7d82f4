"""Whether a hyphen at the end of a line belongs to the word. The document is its own dictionary."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from knowledge_navigator.readers.pdf.text import LINE_END_HYPHEN

_WORD = re.compile(rf"[^\W\d_]+(?:[-{LINE_END_HYPHEN}][^\W\d_]+)*")
_BREAK = re.compile(rf"(?<![^\W\d_])([^\W\d_]*){LINE_END_HYPHEN}(?=([^\W\d_]*)(-?))")
# English words that take a hyphen before or after nearly anything.
_FIRST_PARTS = frozenset(
    ["self", "non", "well", "cross", "high", "low", "long", "short", "third", "half", "full"]
)
_LAST_PARTS = frozenset(["based", "related", "specific", "term", "like", "free", "wide", "level", "scale"])
_CONJUNCTIONS = frozenset(["and", "or", "und", "oder"])


def rejoiner(texts: Sequence[str]) -> Callable[[str], str]:
    """A function that settles the line-end hyphens in any of `texts`."""
    breaks = [match for text in texts if LINE_END_HYPHEN in text for match in _BREAK.finditer(text)]
    words: Counter[str] = Counter()
    if breaks:
        for text in texts:
            words.update(_WORD.findall(text.lower()))
    compounds: Counter[tuple[str, str]] = Counter()
    for word, count in list(words.items()):
        if "-" in word and LINE_END_HYPHEN not in word:
            parts = word.split("-")
            compounds.update(dict.fromkeys(pairwise(parts), count))
            words.update(dict.fromkeys(parts, count))

    # A word processor breaks lines only at hyphens that are there; a typesetter breaks any word.
    pairs = [(match[1].lower(), match[2].lower()) for match in breaks]
    broken = sum(words[left + right] > compounds[left, right] for left, right in pairs)
    typeset = broken > 0.15 * len(pairs)

    def settle(match: re.Match[str]) -> str:
        left, right = match[1].lower(), match[2].lower()
        if words[left + right] or compounds[left, right]:
            keep = compounds[left, right] >= words[left + right]
        elif right in _CONJUNCTIONS and words[left]:
            return match[1] + "- "  # "short- and long-term"
        elif (
            match[2][:1].isupper() != match[1][-1:].isupper() or left in _FIRST_PARTS or right in _LAST_PARTS
        ):
            keep = True
        else:
            known = [len(part) > 2 and part in words for part in (left, right)]
            in_compound = bool(match[3]) or match.string[match.start() - 1 : match.start()] == "-"
            keep = (
                all(known)
                or (in_compound and left in words)
                or (not typeset and (known[0] or len(pairs) > 9))
            )
        return match[1] + ("-" if keep else "")

    def rejoin(text: str) -> str:
        return (_BREAK.sub(settle, text) if LINE_END_HYPHEN in text else text).replace("\xad", "")

    return rejoin
