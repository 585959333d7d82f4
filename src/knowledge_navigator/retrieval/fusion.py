"""Merging rankings."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from knowledge_navigator.domain.documents import Hit


def reciprocal_rank_fusion(rankings: Sequence[Sequence[Hit]], *, k: int) -> list[Hit]:
    scores: dict[int, float] = defaultdict(float)
    for ranking in rankings:
        for rank, hit in enumerate(ranking, 1):
            scores[hit.chunk_id] += 1 / (k + rank)
    return _ranked(scores)


def weighted_fusion(rankings: Sequence[Sequence[Hit]], *, weights: Sequence[float]) -> list[Hit]:
    """Each ranking's scores are scaled from 0 to 1 first, since BM25 has no upper bound."""
    scores: dict[int, float] = defaultdict(float)
    for ranking, weight in zip(rankings, weights, strict=True):
        for hit in ranking:
            spread = ranking[0].score - ranking[-1].score
            scores[hit.chunk_id] += weight * ((hit.score - ranking[-1].score) / spread if spread else 1.0)
    return _ranked(scores)


def interleave(first: Sequence[Hit], second: Sequence[Hit]) -> list[int]:
    """Chunk ids from both in turn, so that each ranking keeps half of any prefix."""
    turns = (
        ranking[at]
        for at in range(max(len(first), len(second)))
        for ranking in (first, second)
        if ranking[at:]
    )
    return list(dict.fromkeys(hit.chunk_id for hit in turns))


def _ranked(scores: Mapping[int, float]) -> list[Hit]:
    return sorted((Hit(*item) for item in scores.items()), key=lambda hit: -hit.score)
