"""The critic's three scores, and those of a quotation, which cost no model call."""

import math

from knowledge_navigator.answering.drafts import Draft
from knowledge_navigator.domain.answer import Scores


def scores_of(
    *, faithfulness: float, relevancy: float, groundedness: float, scorer: str = "encoders"
) -> Scores:
    return Scores(
        faithfulness=round(faithfulness, 4),
        answer_relevancy=round(relevancy, 4),
        context_groundedness=round(groundedness, 4),
        composite_score=round(0.5 * faithfulness + 0.3 * relevancy + 0.2 * groundedness, 4),
        scorer_model=scorer,
        evaluation_mode="real",
    )


def quotation_scores(draft: Draft) -> Scores:
    """The gate has found each quote in its document, word for word, so only relevancy is in question."""
    relevance = 1 / (1 + math.exp(-draft.signals.get("selected", -math.inf)))
    relevancy = max(relevance, draft.signals.get("answer_coverage", 0.0))
    return scores_of(faithfulness=1.0, relevancy=relevancy, groundedness=1.0)
