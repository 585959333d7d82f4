"""One sentence for a fact, and a few for an explanation."""

from collections.abc import Sequence
from dataclasses import replace

from knowledge_navigator.answering.conflicts import settle
from knowledge_navigator.answering.drafts import Draft, DraftClaim
from knowledge_navigator.answering.plan import Plan, Shape
from knowledge_navigator.answering.quoting.reading import Extract, read
from knowledge_navigator.answering.quoting.statements import is_negative
from knowledge_navigator.answering.quoting.surroundings import ANSWER_WORDS, completed, distinct
from knowledge_navigator.answering.quoting.tables import asked_cell, key_match
from knowledge_navigator.answering.signals import reader_signals
from knowledge_navigator.answering.state import Findings, Run
from knowledge_navigator.domain.blocks import BlockKind
from knowledge_navigator.domain.quotes import Quote
from knowledge_navigator.retrieval.candidates import Candidate
from knowledge_navigator.retrieval.currency import is_note
from knowledge_navigator.retrieval.query import Query

SURE_MARGIN = 9.0
"""From this margin of the reader's, no other passage is read unless it ranks as high."""
SHORT_MARGIN = 1.0
SHORT_WORDS = 12
READ_WITHIN = 5.0
"""A further passage is read only if its score is this near the best one's."""
_TWIN_LIKENESS = 0.4


def write_fact(findings: Findings, plan: Plan, shape: Shape, run: Run) -> Draft:
    query = findings.query
    extracts = [_with_cell(query, extract, run) for extract in read_best(findings, run)]
    if not extracts:
        return Draft()
    ranked = sorted(extracts, key=lambda extract: -worth(query, extract))
    settled = settle(query, ranked[0], findings.candidates, plan.period, run)
    best = settled.extracts[0]
    share = ANSWER_WORDS // len(settled.extracts)
    quotes = [q for extract in settled.extracts for q in completed(extract.quote, run.corpus, words=share)]
    if not settled.disagreements:
        is_enough = shape is Shape.FACT and _is_enough(query, best)
        also = [each for each in ranked if _answers_too(each, best)] if is_enough else ranked
        quotes = _extended(query, quotes + _parallels(query, best, findings, quotes), best, also)
    draft = Draft(
        claims=[DraftClaim.quoting(quote) for quote in quotes],
        signals=reader_signals(query, ranked[0], ranked),
        disagreements=settled.disagreements,
        readings=settled.readings,
    )
    if shape is Shape.FACT and len(settled.extracts) == 1:
        add_short_answer(draft, best)
    return draft


def add_short_answer(draft: Draft, extract: Extract) -> None:
    if (extract.margin >= SHORT_MARGIN or extract.cell_fit) and extract.answer.words <= SHORT_WORDS:
        draft.short_answer, draft.short_quote = extract.answer.snippet, extract.answer


def _with_cell(query: Query, extract: Extract, run: Run) -> Extract:
    is_named_row = extract.quote.cells and key_match(query, extract.quote) >= 0.5
    cell = asked_cell(query, extract.quote, run.encoders.embedder) if is_named_row else None
    return (
        replace(extract, answer=cell.quote, cell_fit=cell.fit, cell_unmatched=cell.unmatched)
        if cell
        else extract
    )


def _is_enough(query: Query, extract: Extract) -> bool:
    """The more of the question a sentence holds, the less sure the reader need be that it is all."""
    return bool(extract.quote.cells) or extract.margin + 12 * extract.coverage(query) >= 19


def _parallels(query: Query, best: Extract, findings: Findings, chosen: Sequence[Quote]) -> list[Quote]:
    """The document's other sentences that hold the whole question too: "What is not covered?" has several."""

    def is_whole(quote: Quote) -> bool:
        is_alike = is_negative(quote.text) == is_negative(query.text) and not quote.cells
        return is_alike and query.coverage(quote.terms) > 0.999

    document = best.quote.passage.document.id
    near = (c for c in findings.candidates if c.logit is not None and c.passage.document.id == document)
    others = distinct([*chosen, *(quote for c in near for quote in c.quotes if is_whole(quote))])
    fits = sum(quote.words for quote in others) <= ANSWER_WORDS
    return others[len(chosen) :] if is_whole(best.quote) and is_negative(query.text) and fits else []


def _answers_too(extract: Extract, best: Extract) -> bool:
    """Another sentence of the passage, in which the reader sees an answer nearly as good."""
    is_prose = not best.quote.cells and extract.candidate is best.candidate
    return is_prose and extract.margin > 0 and best.logit - extract.logit < 8


def read_best(findings: Findings, run: Run) -> list[Extract]:
    scored = [candidate for candidate in findings.candidates if candidate.logit is not None]
    extracts: list[Extract] = []
    for candidate in scored[: run.profile.read]:
        if extracts and not _is_worth_reading(candidate, scored[0], max(e.margin for e in extracts)):
            break
        extracts += read(findings.query, [candidate], run.encoders.reader)
    return extracts


def _is_worth_reading(candidate: Candidate, best: Candidate, margin: float) -> bool:
    if is_note(best.passage.document) and (best.logit or 0.0) > 0:
        return False
    return best.score - candidate.score < (READ_WITHIN if margin < SURE_MARGIN else 1.0)


def worth(query: Query, extract: Extract) -> float:
    """How likely a unit is to be the answer, in logits."""
    quote, candidate = extract.quote, extract.candidate
    is_statement = quote.kind is not BlockKind.HEADING and not quote.text.endswith(("?", "？"))
    lacks_code = bool(query.codes) and not query.codes.keys() & (quote.terms | candidate.context_terms)
    return (
        0.16 * extract.margin
        + 0.48 * extract.logit
        + 0.72 * candidate.score
        + 5.0 * extract.coverage(query)
        + 1.0 * sum(pair in quote.terms for pair in query.pairs)
        + (4.0 * extract.cell_fit + 4.0 * key_match(query, quote) if quote.cells else 0.0)
        - 6.0 * (not is_statement)
        - 10.0 * lacks_code
    )


def _extended(query: Query, quotes: list[Quote], best: Extract, ranked: Sequence[Extract]) -> list[Quote]:
    """Add the next best sentences while they fit. Another section's must match the question as well."""

    def appeal(extract: Extract) -> float:
        own = query.coverage(extract.quote.terms) + extract.coverage(query)
        return (
            extract.logit + extract.candidate.score + 4.5 * own + 2.0 * (extract.candidate is best.candidate)
        )

    def belongs(extract: Extract) -> bool:
        quote, ours = extract.quote, best.quote
        is_beside = (
            quote.position[0] == ours.position[0]
            and quote.passage.chunk.section == ours.passage.chunk.section
        )
        is_near = (
            best.candidate.score - extract.candidate.score < 3
            and extract.coverage(query) >= best.coverage(query) - 0.1
        )
        is_asked = not query.codes or quote.segment == ours.segment or bool(query.codes.keys() & quote.terms)
        return (
            (is_beside or is_near)
            and is_asked
            and quote.kind is not BlockKind.HEADING
            and not is_twin(query, ours, quote)
        )

    chosen = list(quotes)
    for quote in (extract.quote for extract in sorted(filter(belongs, ranked), key=appeal, reverse=True)):
        is_new = all(not quote.terms <= other.terms for other in chosen)
        if is_new and sum(other.words for other in chosen) + quote.words <= ANSWER_WORDS:
            chosen.append(quote)
    return in_reading_order(chosen)


def is_twin(query: Query, quote: Quote, other: Quote) -> bool:
    """Whether the other says the same of something else: it is worded alike, but lacks a word asked for."""
    likeness = len(quote.terms & other.terms) / max(1, len(quote.terms | other.terms))
    return likeness >= _TWIN_LIKENESS and query.matched(other.terms) < query.matched(quote.terms)


def in_reading_order(quotes: Sequence[Quote]) -> list[Quote]:
    """Each document's quotes in its own order, and the documents as they first appear."""
    documents = list(dict.fromkeys(quote.position[0] for quote in quotes))
    return sorted(distinct(quotes), key=lambda quote: (documents.index(quote.position[0]), quote.position))
