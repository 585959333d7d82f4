"""One sentence for a fact, and a few for an explanation."""

from collections.abc import Sequence

from knowledge_navigator.answering.conflicts import settle
from knowledge_navigator.answering.drafts import Draft, DraftClaim
from knowledge_navigator.answering.plan import Plan, Shape
from knowledge_navigator.answering.quoting.reading import Extract, read
from knowledge_navigator.answering.quoting.surroundings import ANSWER_WORDS, completed, distinct
from knowledge_navigator.answering.signals import reader_signals
from knowledge_navigator.answering.state import Findings, Run
from knowledge_navigator.domain.blocks import BlockKind
from knowledge_navigator.domain.quotes import Quote
from knowledge_navigator.retrieval.candidates import Candidate
from knowledge_navigator.retrieval.query import Query
from knowledge_navigator.retrieval.reranking import match

SURE_MARGIN = 6.0
"""From this margin of the reader's, one sentence is the answer and no other passage is read."""
SHORT_MARGIN = 1.0
SHORT_WORDS = 12
READ_WITHIN = 5.0
"""A further passage is read only if its score is this near the best one's."""
_FOLLOWS = 1.0
_WORTH_ADDING = 12.0


def write_fact(findings: Findings, plan: Plan, shape: Shape, run: Run) -> Draft:
    query = findings.query
    extracts = read_best(findings, run)
    if not extracts:
        return Draft()
    ranked = sorted(extracts, key=lambda extract: -worth(query, extract))
    settled = settle(query, ranked[0], findings.candidates, plan.period, run)
    best = settled.extracts[0]
    share = ANSWER_WORDS // len(settled.extracts)
    quotes = [
        quote for extract in settled.extracts for quote in completed(extract.quote, run.corpus, words=share)
    ]
    is_row = best.quote.kind is BlockKind.TABLE_ROW
    is_plain = shape is Shape.FACT and (
        is_row or (best.margin >= SURE_MARGIN and best.answer.words <= SHORT_WORDS)
    )
    if not is_plain and not settled.disagreements:
        quotes = _extended(query, quotes, ranked)
    draft = Draft(
        claims=[DraftClaim.quoting(quote) for quote in quotes],
        signals=reader_signals(query, best, ranked),
        disagreements=settled.disagreements,
        readings=settled.readings,
    )
    is_checked = best.margin >= SHORT_MARGIN and len(settled.extracts) == 1
    if shape is Shape.FACT and is_checked and best.answer.words <= SHORT_WORDS:
        draft.short_answer, draft.short_quote = best.answer.snippet, best.answer
    return draft


def read_best(findings: Findings, run: Run) -> list[Extract]:
    scored = [candidate for candidate in findings.candidates if candidate.logit is not None]
    extracts: list[Extract] = []
    for candidate in scored[: run.profile.read]:
        if extracts and not _is_worth_reading(candidate, scored[0], max(e.margin for e in extracts)):
            break
        extracts += read(findings.query, [candidate], run.encoders.reader)
    return extracts


def _is_worth_reading(candidate: Candidate, best: Candidate, margin: float) -> bool:
    return best.score - candidate.score < (READ_WITHIN if margin < SURE_MARGIN else 1.0)


def worth(query: Query, extract: Extract) -> float:
    """How likely a unit is to be the answer, in logits."""
    quote, candidate = extract.quote, extract.candidate
    is_statement = quote.kind is not BlockKind.HEADING and not quote.text.endswith(("?", "？"))
    lacks_code = bool(query.codes) and not query.codes.keys() & (quote.terms | candidate.context_terms)
    return (
        0.2 * extract.margin
        + 0.3 * extract.logit
        + 0.8 * candidate.score
        + 5.0 * match(query, candidate, quote)
        - 6.0 * (not is_statement)
        - 10.0 * lacks_code
    )


def _extended(query: Query, quotes: list[Quote], ranked: Sequence[Extract]) -> list[Quote]:
    """Add the next best sentences while they fit. One that continues the answer is preferred."""
    top = worth(query, ranked[0])
    chosen = list(quotes)

    def appeal(extract: Extract) -> float:
        quote = extract.quote
        follows = any(
            other.passage.id == quote.passage.id and 0 <= quote.start - other.end < 5 for other in chosen
        )
        return worth(query, extract) + _FOLLOWS * follows

    left = [
        e for e in ranked if e.quote.kind is not BlockKind.HEADING and top - worth(query, e) < _WORTH_ADDING
    ]
    while left:
        quote = left.pop(max(range(len(left)), key=lambda at: appeal(left[at]))).quote
        is_new = all(not quote.terms <= other.terms for other in chosen)
        if is_new and sum(other.words for other in chosen) + quote.words <= ANSWER_WORDS:
            chosen.append(quote)
    return in_reading_order(chosen)


def in_reading_order(quotes: Sequence[Quote]) -> list[Quote]:
    """Each document's quotes in its own order, and the documents as they first appear."""
    documents = list(dict.fromkeys(quote.position[0] for quote in quotes))
    return sorted(distinct(quotes), key=lambda quote: (documents.index(quote.position[0]), quote.position))
