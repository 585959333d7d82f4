"""TF-IDF cosine, the baseline that evaluations compare with. It holds the whole library in memory."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable

from knowledge_navigator.domain.documents import Hit, Passage
from knowledge_navigator.domain.terms import terms_of


class TfidfIndex:
    def __init__(self, passages: Iterable[Passage]) -> None:
        counts = {passage.id: Counter(terms_of(passage.chunk.search_text)) for passage in passages}
        frequencies = Counter(term for terms in counts.values() for term in terms)
        self._rarity = {term: math.log((1 + len(counts)) / (1 + n)) + 1 for term, n in frequencies.items()}
        self._postings: dict[str, list[Hit]] = defaultdict(list)
        for chunk_id, terms in counts.items():
            for term, weight in self._unit_vector(terms).items():
                self._postings[term].append(Hit(chunk_id, weight))

    def search(self, text: str, limit: int) -> list[Hit]:
        scores: dict[int, float] = defaultdict(float)
        for term, weight in self._unit_vector(Counter(terms_of(text))).items():
            for posting in self._postings[term]:
                scores[posting.chunk_id] += weight * posting.score
        return heapq.nlargest(limit, (Hit(*item) for item in scores.items()), key=lambda hit: hit.score)

    def _unit_vector(self, counts: Counter[str]) -> dict[str, float]:
        weights = {term: n * self._rarity[term] for term, n in counts.items() if term in self._rarity}
        length = math.hypot(*weights.values())
        return {term: weight / length for term, weight in weights.items()}
