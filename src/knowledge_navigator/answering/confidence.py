"""The chance that a draft is right: a small model over its signals. docs/answering.md has the method."""

import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

SHIPPED = Path(__file__).with_name("confidence.json")
UNFITTED_CEILING = 0.8
"""No labelled set has summaries, lists or other languages, so those answers are never called verified."""

SUPPORTING = frozenset(
    """all_covered answer_coverage cell_key cell_named code_found cosine decided first_margin
    lead link margin passage_coverage plain_fact_margin positive_margin relevance
    sentence_coverage span_logit cell_relevance topic_found unread_coverage""".split()
)
DOUBTING = frozenset(
    """cell_unmatched compound_broken lacks_figure name_missing negation_missing number_missing
    rarest_missing span_echo unknown_share unread_unknown""".split()
)
"""The weights whose sign is known. Left free, a fit turns them round to tell its question sets apart."""


class Estimate(NamedTuple):
    answerable: float
    confidence: float


class ConfidenceModel(BaseModel):
    """Two logistic regressions, whose product is the confidence."""

    answerable: dict[str, float] = {}
    """That the documents answer the question."""
    right: dict[str, float] = {}
    """That the draft is right, given that they do."""

    @classmethod
    @cache
    def shipped(cls) -> "ConfidenceModel":
        return cls.model_validate_json(SHIPPED.read_bytes())

    def estimate(self, signals: Mapping[str, float]) -> Estimate:
        if not is_fitted(signals):
            covered = 1.0 if "summary" in signals else min(1.0, 1.2 * signals["answer_coverage"]) ** 1.5
            return Estimate(covered, UNFITTED_CEILING * covered)
        values = features(signals)
        answerable, right = (_chance(weights, values) for weights in (self.answerable, self.right))
        return Estimate(answerable, answerable * right)


def _chance(weights: Mapping[str, float], values: Mapping[str, float]) -> float:
    logit = sum(weights.get(name, 0.0) * value for name, value in values.items())
    return 1 / (1 + math.exp(-max(-30.0, logit)))


def is_fitted(signals: Mapping[str, float]) -> bool:
    return not signals.keys() & {"summary", "survey", "keywords_only"}


def features(signals: Mapping[str, float]) -> dict[str, float]:
    """The reader was trained on short facts in one passage, so its scores have weights of their own there."""
    values = {"bias": 1.0, **signals, "high_relevance": max(0.0, signals.get("relevance", 0.0) - 4)}
    values["topic_found"] = signals.get("all_covered", 0.0) * (
        1 - signals.get("is_fact", 0.0) * signals.get("is_question", 0.0)
    )
    if "margin" not in signals:  # without the reader's opinion, the question's words must do more
        values["unread_coverage"] = signals.get("answer_coverage", 0.0)
        values["cell_relevance"] = signals.get("cell", 0.0) * signals.get("relevance", 0.0)
        values["unread_unknown"] = signals.get("unknown_share", 0.0)
    else:
        margin, first = (min(16.0, max(-12.0, signals[name])) for name in ("margin", "first_margin"))
        is_plain = signals["is_fact"] * signals["is_question"] * ("chain" not in signals)
        values |= {
            "margin": margin,
            "first_margin": first,
            "positive_margin": max(0.0, margin),
            "plain_fact": is_plain,
            "plain_fact_margin": is_plain * math.tanh(margin / 4),
            "plain_fact_relevance": is_plain * signals["relevance"],
            "plain_fact_span_logit": is_plain * signals["span_logit"],
            "plain_fact_terms": is_plain * min(signals["terms"], 7),
        }
    return values
