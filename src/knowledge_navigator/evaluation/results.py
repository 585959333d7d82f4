"""What one question came to: a line of `per_question.jsonl`."""

from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from knowledge_navigator.domain.answer import Answer, ProfileName, Strategy
from knowledge_navigator.evaluation.judging import Outcome, judge
from knowledge_navigator.evaluation.metrics import METRICS, Case, measure
from knowledge_navigator.evaluation.question import Question

PASSAGES_KEPT = 5
"""Further down the ranking a passage keeps its source and scores, but not its text."""


class Variant(BaseModel):
    """One way of asking that a run tries."""

    model_config = ConfigDict(frozen=True)

    name: str
    strategy: Strategy
    profile: ProfileName


class Cited(NamedTuple):
    source_type: str
    is_gold: bool


class Result(BaseModel):
    """All that a summary needs stands outside `answer`, which is erased with the documents it quotes."""

    id: str
    variant: str
    outcome: Outcome
    error: str | None = None
    metrics: dict[str, float | None]
    abstained: bool | None = None
    false_refusal_reason: str | None = None
    confidence: float | None = None
    cited: list[Cited] = Field([], description="Each citation that counts towards citation precision.")
    latency_ms: float | None = None
    stage_timings: dict[str, float] = {}
    question: Question
    answer: Answer | None = None

    @property
    def completed(self) -> bool:
        return self.outcome not in ("timeout", "failed")

    @property
    def is_failure(self) -> bool:
        return self.outcome not in ("right", "unjudged")


def result_of(question: Question, answer: Answer, variant: Variant, *, k: int) -> Result:
    outcome = judge(question, answer)
    if outcome == "timeout":
        return failure_of(question, variant, outcome, answer.abstain_reason or answer.answer)
    case = Case(question, answer, variant.strategy, k)
    metrics = measure(case)
    citations = answer.citations if metrics["citation_precision"] is not None else []
    kept, rest = answer.retrieved[:PASSAGES_KEPT], answer.retrieved[PASSAGES_KEPT:]
    retrieved = [*kept, *(passage.model_copy(update={"text": ""}) for passage in rest)]
    return Result(
        id=question.id,
        variant=variant.name,
        outcome=outcome,
        metrics=metrics,
        abstained=answer.abstained,
        false_refusal_reason=_why_refused(answer, metrics["hit_at_k"]) if metrics["false_refusals"] else None,
        confidence=None if answer.abstained else answer.confidence,
        cited=[Cited(citation.source_type, case.cites_gold(citation)) for citation in citations],
        latency_ms=answer.latency_ms,
        stage_timings=answer.stage_timings,
        question=question,
        answer=answer.model_copy(update={"retrieved": retrieved}),
    )


def failure_of(question: Question, variant: Variant, outcome: Outcome, error: str) -> Result:
    """It counts against `right`, or failing on the hard questions would raise the score."""
    metrics = dict.fromkeys(METRICS) | {"right": 0.0 if question.is_judged else None, "completion_rate": 0.0}
    return Result(
        id=question.id, variant=variant.name, outcome=outcome, error=error, metrics=metrics, question=question
    )


def _why_refused(answer: Answer, gold_retrieved: float | None) -> str:
    """The code, and whether the search or the judgement of what it found fell short."""
    search = "" if gold_retrieved is None else f", gold source {'retrieved' if gold_retrieved else 'missed'}"
    return f"{answer.abstain_code}{search}"
