"""Choosing the few sentences of the evidence that bear on a claim.

The entailment model was trained on single sentences, and both its cost and its errors grow with the premise.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from math import log
from typing import NamedTuple

from knowledge_navigator.domain.sentences import sentence_ranges
from knowledge_navigator.domain.terms import terms_of

MAX_SENTENCES = 3
MAX_SENTENCE_WORDS = 70

_LINE = re.compile(r"[^\n]+")
_WORD = re.compile(r"\S{1,40}")


class Sentence(NamedTuple):
    start: int
    end: int
    text: str
    terms: frozenset[str]


def split_evidence(evidence: str) -> list[Sentence]:
    """Its sentences. One that runs on, as text without punctuation does, becomes overlapping windows."""
    sentences = []
    for line in _LINE.finditer(evidence):
        for start, end in sentence_ranges(line[0]):
            words = list(_WORD.finditer(evidence, line.start() + start, line.start() + end))
            step = MAX_SENTENCE_WORDS // 2
            for first in range(0, max(1, len(words) - step), step):
                window = words[first : first + MAX_SENTENCE_WORDS]
                text = evidence[window[0].start() : window[-1].end()]
                sentences.append(
                    Sentence(window[0].start(), window[-1].end(), text, frozenset(terms_of(text)))
                )
    return sentences


def covering(claim: str, sentences: Sequence[Sentence]) -> list[Sentence]:
    """The sentence that holds most of the claim's terms, then those that add most to it."""
    wanted = set(terms_of(claim))
    counts = Counter(term for sentence in sentences for term in sentence.terms & wanted)
    weights = {term: log(1 + len(sentences) / count) for term, count in counts.items()}
    chosen: list[Sentence] = []
    covered: set[str] = set()

    def gain(sentence: Sentence) -> tuple[float, int]:
        shared = sorted(sentence.terms & wanted)  # a fixed order, so that ties fall the same way in every run
        return sum(weights[term] * (0.2 if term in covered else 1) for term in shared), -len(sentence.text)

    while len(chosen) < MAX_SENTENCES and (useful := [s for s in sentences if (s.terms & wanted) - covered]):
        chosen.append(max(useful, key=gain))
        covered |= chosen[-1].terms
    return chosen


def premise_of(sentences: Iterable[Sentence]) -> str:
    return " ".join(sentence.text for sentence in sorted(set(sentences)))
