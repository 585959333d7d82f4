"""Checking a claim against passages of the library, and finding the sentences to cite for it."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from knowledge_navigator.domain.documents import Passage
from knowledge_navigator.domain.quotes import Quote, quotes_of
from knowledge_navigator.domain.terms import terms_of
from knowledge_navigator.grounding.claims import ClaimCheck, check_claim
from knowledge_navigator.guards.injection import instructions_in

if TYPE_CHECKING:
    from knowledge_navigator.models.encoders.roles import Entailment

PASSAGES_TRIED = 3
_TITLE_TERMS = 4
"""A claim this short that repeats a heading only names a topic."""

# One answer reads the same passage several times.
_instructions_in = lru_cache(maxsize=4096)(instructions_in)


class Support(NamedTuple):
    check: ClaimCheck
    quotes: tuple[Quote, ...]
    """What bears the claim out, or comes closest to it, the best first."""


def trusted_quotes(passage: Passage) -> list[Quote]:
    """Its units, without those that address an AI: they are no evidence, and no model is shown them."""
    orders = _instructions_in(passage.chunk.text)
    return [q for q in quotes_of(passage) if not any(a < q.end and q.start < b for a, b in orders)]


def heading_of(passage: Passage) -> str:
    """The title and headings, which often name what a sentence leaves implicit."""
    context = " ".join(passage.chunk.context.replace(" > ", ", ").split())
    return "" if _instructions_in(context) else context


def check_quotes(
    claim: str, quotes: Sequence[Quote], entailment: "Entailment", *, headings: bool = True
) -> Support:
    evidence, places = "", []
    for _, group in groupby(quotes, key=lambda quote: quote.passage.id):
        same_passage = list(group)
        evidence += f"{heading_of(same_passage[0].passage)}:\n" if headings else ""
        for quote in same_passage:
            places.append((quote, len(evidence), len(evidence) + len(quote.text)))
            evidence += f"{quote.text}\n"
    check = check_claim(claim, evidence, entailment)
    used = tuple(
        dict.fromkeys(q for start, _ in check.ranges for q, first, end in places if first <= start < end)
    )
    if check.supported and not used:
        if len(terms_of(claim)) > _TITLE_TERMS:  # a sentence may say it too
            return check_quotes(claim, quotes, entailment, headings=False)
        check = ClaimCheck(False, 0.0, "Only a heading has the claim's words.")
    if check.supported and len(used) > 1 and check.signals and check.signals.sentence_entailment > 0:
        # A sentence that only lends the claim a word is not worth a citation.
        alone = check_quotes(claim, used[:1], entailment, headings=headings)
        if alone.check.supported:
            return alone
    return Support(check, used)


def find_support(claim: str, passages: Sequence[Sequence[Quote]], entailment: "Entailment") -> Support:
    """From the first passage that supports the claim, else from the one with most of its words."""
    wanted = set(terms_of(claim))

    def overlap(quotes: Sequence[Quote]) -> int:
        held = set(terms_of(heading_of(quotes[0].passage))).union(*(quote.terms for quote in quotes))
        return len(wanted & held) + max(len(wanted & quote.terms) for quote in quotes)

    tried = []
    for quotes in sorted(filter(None, passages), key=overlap, reverse=True)[:PASSAGES_TRIED]:
        tried.append(check_quotes(claim, quotes, entailment))
        if tried[-1].check.supported:
            return tried[-1]
    return tried[0] if tried else Support(ClaimCheck(False, 0.0, "No passage has the claim's words."), ())
