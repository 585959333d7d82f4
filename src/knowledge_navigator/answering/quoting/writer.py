"""Choosing the form of a quoted answer."""

from dataclasses import replace

from knowledge_navigator.answering.drafts import Draft, DraftClaim
from knowledge_navigator.answering.plan import Plan, Shape, shape_of, without_period
from knowledge_navigator.answering.quoting.chains import write_chain
from knowledge_navigator.answering.quoting.comparisons import write_comparison
from knowledge_navigator.answering.quoting.facts import write_fact
from knowledge_navigator.answering.quoting.procedures import write_procedure
from knowledge_navigator.answering.quoting.surveys import write_list, write_summary
from knowledge_navigator.answering.quoting.yes_no import write_yes_no
from knowledge_navigator.answering.signals import evidence_signals
from knowledge_navigator.answering.state import Findings, Run
from knowledge_navigator.domain.language import is_english
from knowledge_navigator.retrieval.currency import NOW, is_outdated
from knowledge_navigator.retrieval.query import analyse
from knowledge_navigator.retrieval.reranking import best_quote, match

DOUBTFUL = 0.3
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def write_quoted(findings: Findings, sides: list[Findings], plan: Plan, run: Run) -> Draft:
    """The draft for one question."""
    if not any(candidate.logit is not None for candidate in findings.candidates):
        return Draft()
    document = findings.candidates[0].passage.document
    if plan.period != NOW and (is_outdated(document) or document.facts.replaces):
        # The time has chosen the edition, whose sentences do not repeat it.
        findings = replace(findings, query=analyse(without_period(findings.query.text), run.corpus))
    is_readable = findings.query.is_english and is_english(findings.candidates[0].passage.chunk.text)
    draft = _shaped(findings, sides, plan, run) if is_readable else _by_keywords(findings, run)
    _rate(draft, findings, run)
    if findings.link and "margin" in draft.signals and not draft.clears(DOUBTFUL) and not draft.readings:
        # The reader is in doubt, so try the other way: with the link, or without it.
        other = _shaped(replace(findings, needs_link=not findings.needs_link), sides, plan, run)
        _rate(other, findings, run)
        is_better = other.clears(DOUBTFUL) and other.signals.get("margin", 0.0) > 0
        return other if is_better else draft
    return draft


def _rate(draft: Draft, findings: Findings, run: Run) -> None:
    if draft.claims:
        draft.signals = evidence_signals(findings, draft, run.searcher) | draft.signals
        draft.answerable, draft.confidence = run.confidence.estimate(draft.signals)


def _shaped(findings: Findings, sides: list[Findings], plan: Plan, run: Run) -> Draft:
    shape = shape_of(findings.query.text)
    if plan.sides and (comparison := write_comparison(findings, sides, plan.sides, run)):
        return comparison
    if shape is Shape.YES_NO:
        return write_yes_no(findings, run)
    if findings.link and findings.needs_link:
        return write_chain(findings.link, run)
    special = {Shape.PROCEDURE: write_procedure, Shape.LIST: write_list, Shape.SUMMARY: write_summary}.get(
        shape
    )
    return (special and special(findings, run)) or write_fact(findings, plan, shape, run)


def _by_keywords(findings: Findings, run: Run) -> Draft:
    """The models know English only, so the sentence with most of the question's words is taken."""
    query = findings.query
    units = [(c, best_quote(query, c)) for c in findings.candidates[: run.profile.reranked] if c.quotes]
    _, quote = max(units, key=lambda unit: match(query, *unit) + 0.05 * unit[0].prior)
    notice = "The default models read English, so this was matched by its words alone."
    if "multilingual" not in run.encoders.embedder.name:
        notice += f" To search by meaning too, run `navigator reindex --embedder {MULTILINGUAL_EMBEDDER}`."
    signals = {"keywords_only": 1.0}
    return Draft([DraftClaim.quoting(quote)], signals=signals, notices=[notice])
