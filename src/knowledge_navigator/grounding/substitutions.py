"""A claim that has one name or word where the evidence, among the same words, has another."""

import re
from collections.abc import Iterator, Sequence, Set
from functools import partial

from knowledge_navigator.domain.terms import fold, terms_of
from knowledge_navigator.grounding.faults import Fault, Sureness, certain_if
from knowledge_navigator.grounding.places import (
    CLEARLY_BETTER,
    PLAINLY_BETTER,
    SOMEWHAT_BETTER,
    Range,
    Words,
    lies_in,
    likeness,
)
from knowledge_navigator.grounding.premises import Sentence
from knowledge_navigator.grounding.vocabulary import LINKING_WORDS

_FEW_WORDS = 2
"""With more new words a claim is a paraphrase, in which places mean little."""
_SAME_PLACE = 2.0
"""The likeness from which an ordinary word is held against the one that the evidence has there."""


def displaced(
    name: Range,
    own: Sequence[Range],
    rivals: Sequence[Range],
    claim: Words,
    evidence: Words,
    *,
    is_telling: bool,
) -> Iterator[Fault]:
    """A fault, if a rival's place in the evidence is more like the name's in the claim than its own are.

    A telling name is one that no paraphrase would bring in.
    """

    def fit(ours: Range, theirs: Range) -> float:
        return likeness(claim, ours, evidence, theirs)

    def is_free(rival: Range) -> bool:
        """A rival that the claim has too is accounted for, unless the two seem to have changed places."""
        twins = re.finditer(rf"(?i)(?<!\w){re.escape(evidence.text[slice(*rival)])}(?!\w)", claim.text)
        return all(
            fit(name, rival) > fit(twin, rival) + PLAINLY_BETTER and not _are_listed(name, twin, claim.text)
            for twin in map(re.Match.span, twins)
        )

    rival = max(filter(is_free, rivals), key=partial(fit, name), default=None)
    best = max((fit(name, place) for place in own), default=0)
    if rival and (lead := fit(name, rival) - best) > SOMEWHAT_BETTER:
        written, instead = claim.text[slice(*name)], evidence.text[slice(*rival)]
        is_clear = lead > CLEARLY_BETTER + best and written.isupper() == instead.isupper()
        yield substituted(claim, name, instead, certain_if(is_telling) if is_clear else Sureness.POSSIBLE)


def word_faults(claim: Words, evidence: Words, closest: Sentence) -> Iterator[Fault]:
    """A synonym or another thing ("profit" for "revenue"): only the entailment model can tell which."""
    claimed = set(terms_of(claim.text))
    ours = [word for word in claim.words if _is_foreign(word[0], closest.terms)]
    theirs = [w for w in evidence.words if lies_in(w.start(), [closest]) and _is_foreign(w[0], claimed)]
    if len(ours) <= _FEW_WORDS:
        for word in ours:
            fits = {rival[0]: likeness(claim, word.span(), evidence, rival.span()) for rival in theirs}
            if fits and fits[rival := max(fits, key=fits.__getitem__)] >= _SAME_PLACE:
                yield substituted(claim, word.span(), rival, Sureness.POSSIBLE)


def substituted(claim: Words, place: Range, instead: str, sureness: Sureness) -> Fault:
    reason = f"The evidence says “{instead}”, not “{claim.text[slice(*place)]}”."
    return Fault(reason, sureness, claim.replaced(*place, instead))


def _is_foreign(word: str, known: Set[str]) -> bool:
    return word.isalpha() and fold(word) not in LINKING_WORDS and not set(terms_of(word)) <= known


def _are_listed(first: Range, second: Range, text: str) -> bool:
    """The names of a list may come in any order."""
    words = text[min(first[1], second[1]) : max(first[0], second[0])].replace(",", " and ").split()
    others = set(words) - {"and", "or"}
    return len(others) < len(set(words)) and all(word == "the" or word[0].isupper() for word in others)
