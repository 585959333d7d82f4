"""Comparing the place of a word in a claim with a place in the evidence.

A figure or a name that the evidence holds somewhere may still be the wrong one: "Basic costs $20" against
"Basic costs $10 and Pro costs $20". The words around them tell.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence

from knowledge_navigator.domain.terms import STOP_WORDS, fold
from knowledge_navigator.grounding.premises import Sentence

Range = tuple[int, int]

CLEARLY_BETTER = 0.9
"""The margin of likeness by which another figure or name takes a place."""
SOMEWHAT_BETTER = 0.2
PLAINLY_BETTER = 1.4
"""The same, for a rival that would not be mistaken for it otherwise."""

_WORD = re.compile(r"\d+(?:[.,]\d+)*|(?:[A-Z]\.){2,}|[^\W\d_]+(?:['’]t\b)?")
_NEIGHBOURS = 4


class Words:
    def __init__(self, text: str) -> None:
        self.text = text
        self.words = list(_WORD.finditer(text))
        self._starts = [word.start() for word in self.words]

    def replaced(self, start: int, end: int, words: str) -> str:
        return self.text[:start] + words + self.text[end:]

    def around(self, start: int, end: int) -> tuple[list[str], list[str]]:
        first, last = bisect_left(self._starts, start), bisect_left(self._starts, end)
        before = self.words[max(0, first - _NEIGHBOURS) : first][::-1]
        after = self.words[last : last + _NEIGHBOURS]
        return [fold(word[0]) for word in before], [fold(word[0]) for word in after]


def likeness(claim: Words, claimed: Range, evidence: Words, stated: Range) -> float:
    """The words that two places share on each side. An unbroken run of them counts in full."""
    total = 0.0
    for ours, theirs in zip(claim.around(*claimed), evidence.around(*stated), strict=True):
        for distance, word in enumerate(ours):
            if word in theirs:
                is_unbroken = ours[: distance + 1] == theirs[: distance + 1]
                nearness = 1 if is_unbroken else 1 / (1 + max(distance, theirs.index(word)) / 2)
                total += nearness * (0.5 if word in STOP_WORDS else 1)
    return total


def lies_in(start: int, sentences: Sequence[Sentence]) -> bool:
    return any(sentence.start <= start < sentence.end for sentence in sentences)
