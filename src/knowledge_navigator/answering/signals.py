"""The measurements from which an answer's confidence is computed."""

import re
from collections.abc import Sequence, Set
from itertools import pairwise

from knowledge_navigator.answering.drafts import Draft
from knowledge_navigator.answering.plan import Shape, is_question, shape_of
from knowledge_navigator.answering.quoting.reading import Extract
from knowledge_navigator.answering.quoting.statements import is_negative
from knowledge_navigator.answering.quoting.tables import key_match
from knowledge_navigator.answering.state import Findings
from knowledge_navigator.domain.terms import index_terms, term_set, terms_of, words_of
from knowledge_navigator.grounding.figures import figures_in
from knowledge_navigator.retrieval.query import Query
from knowledge_navigator.retrieval.search import Searcher

_WANTS_FIGURE = re.compile(
    r"(?i)\bhow\s+(?:many|much|long|old|far|big|tall)\b|^when\b|\b(?:what|which)\s+(?:year|date|time|percent)"
)
_FIRST_PERSON = re.compile(r"\bI\b|(?i:\b(?:my|me|we|our)\b)")


def reader_signals(query: Query, best: Extract, ranked: Sequence[Extract]) -> dict[str, float]:
    rivals = [extract.logit for extract in ranked if extract.quote.position != best.quote.position]
    answer = set(terms_of(best.answer.snippet))
    top_score = max(each.candidate.score for each in ranked)
    if best.quote.cells:  # the reader sees no answer in most rows, so its opinion is left out
        left = len(query.weights.keys() - query.matched(best.quote.terms | best.candidate.context_terms))
        return {
            "cell": 1.0,
            "cell_named": float(best.cell_fit > 0),
            "cell_key": key_match(query, best.quote),
            "cell_unmatched": (best.cell_unmatched if best.cell_fit else left) / max(1, len(query.weights)),
        }
    return {
        "read": 1.0,
        "margin": best.margin,
        "span_logit": best.logit,
        "span_lead": min(10.0, best.logit - max(rivals, default=best.logit - 10)),
        "span_echo": len(answer & query.weights.keys()) / max(1, len(answer)),
        "first_margin": max(each.margin for each in ranked if each.candidate.score == top_score),
        "sentence_coverage": best.coverage(query),
        # The reader was trained on questions about others, and doubts one in which the asker appears.
        "personal_doubt": float(best.margin < 0 and _FIRST_PERSON.search(query.text) is not None),
        "negation_missing": float(
            is_negative(query.text)
            and shape_of(query.text) is Shape.FACT
            and not is_negative(best.quote.text)
        ),
    }


def evidence_signals(findings: Findings, draft: Draft, searcher: Searcher) -> dict[str, float]:
    query = findings.query
    # A question may be worded after the edition that was replaced, which shows as well that it is answered.
    quotes = [*draft.quotes, *(each.quote for each in draft.disagreements)]
    passages = {quote.passage.id: quote.passage for quote in quotes}
    cited = [candidate for candidate in findings.candidates if candidate.passage.id in passages]
    context = {term for passage in passages.values() for term in term_set(passage.chunk.context)}
    around = {term for passage in passages.values() for term in index_terms(passage.chunk.search_text)}
    quoted = context.union(*(quote.terms for quote in quotes))
    lacking = query.weights.keys() - query.matched(around)
    best = findings.candidates[0]
    others = (
        c.score for c in findings.candidates[1:] if c.logit is not None and c.passage.id not in passages
    )
    coverage = query.coverage(quoted)
    return {
        "relevance": max((c.logit for c in cited if c.logit is not None), default=best.logit or 0.0),
        "cosine": max((searcher.cosine(query, candidate) for candidate in cited), default=0.0),
        "lead": min(10.0, best.score - max(others, default=best.score - 10)),
        "answer_coverage": coverage,
        "sentence_coverage": coverage,
        "passage_coverage": query.coverage(around),
        "unknown_share": query.coverage(query.unknown - query.synonyms.keys()),
        "name_missing": float(bool(lacking & query.names)),
        "number_missing": float(any(term[0].isdigit() for term in lacking)),
        "rarest_missing": max((query.weights[t] for t in lacking), default=0.0)
        / max(query.weights.values(), default=1.0),
        "lacks_figure": float(_wants_figure(query) and not any(figures_in(q.text) for q in draft.quotes)),
        "compound_broken": float(_breaks_compound(query, lacking)),
        "code_found": float(bool(query.codes.keys() & quoted)),
        "all_covered": float(coverage > 0.999),
        "is_fact": float(shape_of(query.text) is Shape.FACT),
        "is_question": float(is_question(query.text)),
        "terms": min(len(query.weights), 15),
    }


def _breaks_compound(query: Query, lacking: Set[str]) -> bool:
    """Whether the library lacks the word that narrows one that was found, as "study" in "study leave"."""
    words = [(terms_of(word) or [""])[0] for word in words_of(query.text)]
    found = query.weights.keys() - lacking
    return any(
        first in lacking and first in query.unknown and second in found for first, second in pairwise(words)
    )


def _wants_figure(query: Query) -> bool:
    return _WANTS_FIGURE.search(query.text) is not None
