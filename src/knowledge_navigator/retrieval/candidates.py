"""A passage that a search found, with its scores."""

import math
from dataclasses import dataclass
from functools import cached_property

from knowledge_navigator.domain.documents import Passage
from knowledge_navigator.domain.quotes import Quote
from knowledge_navigator.domain.terms import term_set
from knowledge_navigator.grounding.passages import trusted_quotes


@dataclass(eq=False)
class Candidate:
    passage: Passage
    fused_score: float = 0.0
    rank_before: int = 0
    keyword_score: float | None = None
    vector_score: float | None = None
    prior: float = 0.0
    """What the searches add to the reranker's logit."""
    standing: float = 0.0
    """What the document's status and the owner's trust add to it."""
    logit: float | None = None
    """The reranker's, where it has scored the passage."""
    is_forecast: bool = False
    """The logit is what the reranker was expected to give: too little to be worth running it."""

    @property
    def score(self) -> float:
        return -math.inf if self.logit is None else self.logit + self.prior + self.standing

    @property
    def relevance(self) -> float | None:
        """The logit as a share from 0 to 1."""
        return None if self.logit is None else 1 / (1 + math.exp(-self.logit))

    @cached_property
    def quotes(self) -> list[Quote]:
        return trusted_quotes(self.passage)

    @cached_property
    def context_terms(self) -> frozenset[str]:
        return term_set(self.passage.chunk.context)

    @cached_property
    def terms(self) -> frozenset[str]:
        return self.context_terms.union(*(quote.terms for quote in self.quotes))
