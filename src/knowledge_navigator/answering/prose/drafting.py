"""From the claims that passed the gate to a draft. True sentences may still fail to answer the question."""

from dataclasses import replace
from itertools import groupby

from knowledge_navigator.answering.drafts import Draft
from knowledge_navigator.answering.plan import Plan, Shape
from knowledge_navigator.answering.prose.evidence import is_survey
from knowledge_navigator.answering.prose.gate import Gated
from knowledge_navigator.answering.quoting.reading import read_quotes
from knowledge_navigator.answering.quoting.selecting import picks_of, readings_of
from knowledge_navigator.answering.quoting.yes_no import UNDECIDED
from knowledge_navigator.answering.signals import evidence_signals, reader_signals
from knowledge_navigator.answering.state import Findings, Run
from knowledge_navigator.domain.terms import terms_of
from knowledge_navigator.grounding.figures import figures_in, same_amount
from knowledge_navigator.retrieval.candidates import Candidate


def to_the_point(gated: Gated, quoted: Draft, plan: Plan) -> Gated:
    """Asked for a fact, a small model also copies the sentences around it."""
    if plan.shape is not Shape.FACT or not quoted.short_quote:
        return gated
    asked = set(terms_of(" ".join([*plan.questions, quoted.short_quote.snippet])))
    chosen = {quote.position for quote in quoted.quotes}
    kept = [
        claim
        for claim in gated.kept
        if len(asked.intersection(terms_of(claim.text))) > 1
        or any(q.position in chosen for q in claim.quotes)
    ]
    return gated._replace(kept=kept or gated.kept)


def rejection(gated: Gated, verdict: str | None, quoted: Draft, plan: Plan) -> str | None:
    """Why what is left may not be shown, if so."""
    if gated.lost_too_much or (gated.stripped and plan.shape is Shape.PROCEDURE):
        count = len(gated.kept) + len(gated.stripped)
        return f"the documents do not support {len(gated.stripped)} of its {count} sentences"
    if verdict and quoted.decision in ("Yes", "No") and verdict != quoted.decision:
        return "its yes or no was not the evidence's"
    cited = {quote.position for claim in gated.kept for quote in claim.quotes}
    documents = {position[0] for position in cited}
    is_disputed = any(other.current is None for other in quoted.disagreements)
    if is_disputed and not documents >= {quote.position[0] for quote in quoted.quotes}:
        return "it left out a source that disagrees"
    for terms in (set(terms_of(question)) for question in plan.questions if len(plan.questions) > 1):
        closest = max(quoted.quotes, key=lambda quote: len(terms & quote.terms), default=None)
        if closest and closest.position not in cited:
            return "it left one of the questions unanswered"
    if quoted.short_quote and not gated.is_calculated and not _states(gated, quoted.short_quote.snippet):
        return "it left out the fact that was asked for"
    return None


def written_draft(gated: Gated, quoted: Draft, findings: Findings, plan: Plan, run: Run) -> Draft:
    """It keeps the quoting writer's short answer and confidence only where it rests on the same sentences."""
    is_list = plan.shape in (Shape.PROCEDURE, Shape.LIST) and len(gated.kept) > 1
    draft = Draft(
        claims=[replace(claim, is_item=is_list) for claim in gated.kept],
        disagreements=quoted.disagreements,
    )
    cited = {quote.position for quote in draft.quotes}
    is_same = any(quote.position in cited for quote in quoted.quotes)
    if gated.is_calculated or (is_survey(plan) and "summary" not in quoted.signals):
        # The reader looks for an answer's words in one place, and these stand in none.
        draft.signals = evidence_signals(findings, draft) | {"survey": 1.0}
    elif is_same:
        draft.signals, draft.decision = quoted.signals, quoted.decision
        draft.short_answer, draft.short_quote = quoted.short_answer, quoted.short_quote
    else:
        draft.signals = _own_signals(draft, findings, plan, run)
    # An answer is no likelier to be right than its weakest sentence.
    draft.answerable, confidence = run.confidence.estimate(draft.signals)
    draft.confidence = min(confidence, *(claim.score for claim in draft.claims))
    if is_survey(plan):
        draft.notices.append("The answer may be partial: it is written from selected passages.")
    elif is_same:
        draft.notices += [notice for notice in quoted.notices if notice != UNDECIDED]
    if count := len(gated.stripped):
        sentences = "One sentence was" if count == 1 else f"{count} sentences were"
        draft.notices.append(f"{sentences} left out, for lack of support in the documents.")
    return draft


def _states(gated: Gated, fact: str) -> bool:
    text = " ".join(claim.text for claim in gated.kept)
    if wanted := [figure for figure in figures_in(fact) if not figure.is_idiom]:
        return any(same_amount(figure, each) for figure in figures_in(text) for each in wanted)
    terms = set(terms_of(fact))
    return 2 * len(terms & set(terms_of(text))) >= len(terms)


def _own_signals(draft: Draft, findings: Findings, plan: Plan, run: Run) -> dict[str, float]:
    """What the selector and the reader make of sentences that the quoting writer did not choose."""
    known = {
        candidate.passage.id: candidate for candidate in findings.candidates if candidate.logit is not None
    }
    quotes = sorted(set(draft.quotes), key=lambda quote: quote.position)
    groups = (list(group) for _, group in groupby(quotes, key=lambda quote: quote.passage.id))
    selections = [
        (known.get(each[0].passage.id) or Candidate(each[0].passage, logit=0.0), each) for each in groups
    ]
    picks = picks_of(readings_of(findings.query, [candidate for candidate, _ in selections], run))
    extracts = read_quotes(findings.query, selections, run.encoders.reader)
    signals = evidence_signals(replace(findings, picks=picks), draft)
    if extracts:
        signals |= reader_signals(findings.query, max(extracts, key=lambda each: each.logit), plan.shape)
    return signals
