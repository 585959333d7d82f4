"""Yes or no, with the evidence that decides it."""

from typing import NamedTuple

from knowledge_navigator.answering.drafts import Draft, DraftClaim
from knowledge_navigator.answering.quoting.facts import in_reading_order
from knowledge_navigator.answering.quoting.statements import is_negative, statement_of
from knowledge_navigator.answering.quoting.surroundings import ANSWER_WORDS, completed
from knowledge_navigator.answering.state import Findings, Run
from knowledge_navigator.domain.blocks import BlockKind
from knowledge_navigator.domain.quotes import Quote
from knowledge_navigator.models.encoders.roles import Inference
from knowledge_navigator.retrieval.candidates import Candidate
from knowledge_navigator.retrieval.query import Query
from knowledge_navigator.retrieval.reranking import match

ENTAILED = 0.5
CONTRADICTED = 0.8
_SCORED, _CHECKED = 8, 3
_NEAR_BEST = 3.0
UNDECIDED = "The evidence does not settle yes or no, so it is quoted for you to judge."


class _Evidence(NamedTuple):
    candidate: Candidate
    quote: Quote
    logit: float

    @property
    def score(self) -> float:
        return self.logit + self.candidate.prior


def write_yes_no(findings: Findings, run: Run) -> Draft:
    query = findings.query
    evidence = _best_evidence(findings, run)
    if not evidence:
        return Draft()
    statement = statement_of(query.text)
    inferences = run.encoders.entailment.infer([(premise(each.quote), statement) for each in evidence])
    verdicts = [
        _verdict(query, each, inference) for each, inference in zip(evidence, inferences, strict=True)
    ]
    decision = next((verdict for verdict in verdicts if verdict), None)
    agreeing = [each for each, verdict in zip(evidence, verdicts, strict=True) if verdict == decision]
    quotes = completed(agreeing[0].quote, run.corpus, words=ANSWER_WORDS - 1)
    for each in agreeing[1:]:
        if sum(quote.words for quote in quotes) + each.quote.words < ANSWER_WORDS:
            quotes.append(each.quote)
    strongest = max(max(each.entailment, each.contradiction) for each in inferences)
    return Draft(
        claims=[DraftClaim.quoting(quote) for quote in in_reading_order(quotes)],
        short_answer=decision,
        decision=decision,
        signals={"yes_no": 1.0, "decided": strongest * bool(decision), "relevance": agreeing[0].logit},
        notices=[] if decision else [UNDECIDED],
    )


def premise(quote: Quote) -> str:
    """The nearest heading often names what a sentence leaves implicit."""
    chunk = quote.passage.chunk
    return f"{chunk.section[-1] if chunk.section else quote.passage.document.facts.title}: {quote.text[:600]}"


def _best_evidence(findings: Findings, run: Run) -> list[_Evidence]:
    query = findings.query
    candidates = [c for c in findings.candidates[: run.profile.passages] if c.logit is not None]
    units = [(c, quote) for c in candidates for quote in c.quotes if _is_statement(quote)]
    units = sorted(units, key=lambda unit: -match(query, *unit) - 0.05 * unit[0].score)[:_SCORED]
    logits = run.scorer.score(query.text, [premise(quote) for _, quote in units])
    ranked = sorted(
        (_Evidence(*unit, logit) for unit, logit in zip(units, logits, strict=True)), key=lambda e: -e.score
    )
    return [each for each in ranked[:_CHECKED] if ranked[0].score - each.score <= _NEAR_BEST]


def _is_statement(quote: Quote) -> bool:
    return quote.kind not in (BlockKind.HEADING, BlockKind.CODE) and not quote.text.endswith("?")


def _verdict(query: Query, evidence: _Evidence, inference: Inference) -> str | None:
    """The model calls any unrelated text a contradiction, so a no needs a sentence on the very subject."""
    covered = query.coverage(evidence.quote.terms | evidence.candidate.context_terms)
    differs = is_negative(evidence.quote.text) != is_negative(query.text)
    if inference.entailment >= ENTAILED:
        return "Yes"
    if inference.contradiction >= CONTRADICTED and covered >= (0.4 if differs else 0.6):
        return "No"
    return None
