"""A comparison gives each side its evidence, and decides where that settles it."""

from collections.abc import Sequence

from knowledge_navigator.answering.drafts import Draft, DraftClaim
from knowledge_navigator.answering.quoting.chains import TWO_SOURCE_WORDS
from knowledge_navigator.answering.quoting.decisions import Side, decide
from knowledge_navigator.answering.quoting.surroundings import distinct
from knowledge_navigator.answering.sides import Sides
from knowledge_navigator.answering.state import Findings, Run
from knowledge_navigator.domain.blocks import BlockKind
from knowledge_navigator.domain.quotes import Quote
from knowledge_navigator.domain.terms import index_terms, terms_of
from knowledge_navigator.retrieval.candidates import Candidate
from knowledge_navigator.retrieval.hops import subject_terms

UNDECIDED = "The evidence for each side is quoted, but it does not settle the comparison."
_NAMED_ENOUGH = 0.6
_TITLE_BONUS = 8.0


def write_comparison(whole: Findings, findings: Sequence[Findings], sides: Sides, run: Run) -> Draft | None:
    """None where a side is not found, or one sentence covers both: then it is an ordinary question."""
    found = [
        _side(name, other, each)
        for name, other, each in zip(sides.names, sides.names[::-1], findings, strict=True)
    ]
    first, second = found
    if first is None or second is None:
        return None
    decision = decide(whole.query.text, sides, first, second, run)
    leading = distinct(
        [
            *decision.evidence,
            *(s.quotes[0] for s in (first, second) if not set(s.quotes) & set(decision.evidence)),
        ]
    )
    is_one_text = (
        first.candidate.passage.id == second.candidate.passage.id
        and leading[0].kind is not BlockKind.TABLE_ROW
    )
    if is_one_text and not decision.verdict and (len(leading) == 1 or not sides.is_choice):
        return None
    quotes = list(leading)
    if not decision.verdict:
        for quote in (q for side in (first, second) if side.is_subject for q in side.quotes[:2]):
            if quote not in quotes and sum(each.words for each in quotes) + quote.words <= TWO_SOURCE_WORDS:
                quotes.append(quote)
    quotes.sort(key=lambda quote: (quote not in first.quotes, quote.position))
    logits = [side.candidate.logit or 0.0 for side in (first, second)]
    return Draft(
        claims=[DraftClaim.quoting(quote) for quote in quotes],
        short_answer=decision.verdict,
        decision=decision.verdict,
        signals={"comparison": 1.0, "relevance": min(logits), "decided": decision.certainty},
        notices=[UNDECIDED] if sides.is_choice and not decision.verdict else [],
    )


def _side(name: str, other: str, findings: Findings) -> Side | None:
    """The passage that is about this name, with its units that speak of it, the most telling first."""
    query, own = findings.query, set(terms_of(name))
    telling = (set(index_terms(name)) - set(index_terms(other))) or own

    def names(terms: frozenset[str]) -> bool:
        return bool(own) and len(own & terms) >= _NAMED_ENOUGH * len(own) and bool(telling & terms)

    def aboutness(candidate: Candidate) -> float:
        subject = subject_terms(candidate)
        return len(subject & own) / max(1, len(subject | own))

    naming = [c for c in findings.candidates if c.logit is not None and names(c.terms)]
    if not naming:
        return None
    candidate = max(naming, key=lambda each: each.score + _TITLE_BONUS * aboutness(each))
    is_subject = names(candidate.context_terms)

    def telling_power(quote: Quote) -> float:
        return query.coverage(quote.terms | own) + 0.5 * len(telling & quote.terms) / len(telling) * (
            not is_subject
        )

    quotes = [quote for quote in candidate.quotes if is_subject or names(quote.terms)] or candidate.quotes
    return Side(name, query, candidate, sorted(quotes, key=lambda quote: -telling_power(quote)), is_subject)
