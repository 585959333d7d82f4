"""A stand-in for the reranker when it cannot be loaded."""

from collections.abc import Sequence

from knowledge_navigator.domain.terms import terms_of

_LOWEST, _HIGHEST = -10.0, 6.0


class OverlapScorer:
    """The share of the question's terms in a text, on about the scale of the reranker's logits."""

    def score(self, question: str, texts: Sequence[str]) -> list[float]:
        asked = set(terms_of(question))
        shares = (len(asked.intersection(terms_of(text))) / max(1, len(asked)) for text in texts)
        return [_LOWEST + (_HIGHEST - _LOWEST) * share for share in shares]
