"""Selecting the sentences that a model is shown."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from knowledge_navigator.answering.drafts import Draft
from knowledge_navigator.answering.plan import Plan, Shape
from knowledge_navigator.answering.prose.proposals import Excerpt
from knowledge_navigator.answering.state import Findings, Run
from knowledge_navigator.domain.blocks import BlockKind
from knowledge_navigator.domain.quotes import Quote
from knowledge_navigator.domain.terms import terms_of
from knowledge_navigator.grounding.passages import heading_of, trusted_quotes
from knowledge_navigator.guards.masking import mask
from knowledge_navigator.models.chat.structured import estimate_tokens, fenced
from knowledge_navigator.retrieval.currency import is_outdated
from knowledge_navigator.retrieval.query import analyse
from knowledge_navigator.retrieval.reranking import window

NEAR_BEST = 3.0
"""A passage whose score is further below the best one's is left out, in the reranker's logits."""

_ACROSS = re.compile(
    r"\b(?:(?:across )?(?:all|each|every)(?: of)?(?: the| our| my)? (?:\w+ )?"
    r"(?:document|file|report|polic|contract|manual|guide|paper|page)\w*"
    r"|(?:which|across(?: the| our| my)?|what do the) (?:documents|files))\b",
    re.IGNORECASE,
)


def is_survey(plan: Plan) -> bool:
    return plan.shape in (Shape.LIST, Shape.SUMMARY) or any(map(_ACROSS.search, plan.questions))


def subject_of(findings: Findings, run: Run) -> Findings:
    """Without words such as "across all documents", which no answer has a reason to hold."""
    text = _ACROSS.sub(" ", findings.query.text)
    is_framed = text != findings.query.text and terms_of(text)
    return replace(findings, query=analyse(text, run.corpus, like=findings.query)) if is_framed else findings


def select_excerpts(quoted: Draft, findings: Sequence[Findings], plan: Plan, run: Run) -> list[Excerpt]:
    """What the quoting writer chose, then the best part of each other good passage; the best first."""
    chosen: dict[int, list[Quote]] = {}
    for quote in quoted.quotes:
        chosen.setdefault(quote.passage.id, []).append(quote)
    cited = {quote.passage.document.id for quote in quoted.quotes}
    overruled = {other.quote.passage.document.id for other in quoted.disagreements if other.current} - cited
    is_wide = is_survey(plan)
    limit = run.profile.passages * (2 if is_wide else 1)
    ranked = ([(each, candidate) for candidate in each.candidates if candidate.quotes] for each in findings)
    for each, candidate in (pair for turn in zip_longest(*ranked) for pair in turn if pair):
        passage, document = candidate.passage, candidate.passage.document
        is_near = each.candidates[0].score - candidate.score <= NEAR_BEST * (2 if is_wide else 1)
        is_stale = document.id in overruled or (is_outdated(document) and document.id not in cited)
        if passage.id in chosen or (is_near and not is_stale and len(chosen) < limit):
            chosen.setdefault(passage.id, []).extend(window(each.query, candidate))
    seen: set[tuple[int, int, int]] = set()
    excerpts = []
    for quotes in chosen.values():
        trusted = trusted_quotes(quotes[0].passage)
        wanted = [q for q in trusted if any(q.start < other.end and other.start < q.end for other in quotes)]
        if new := [quote for quote in wanted if quote.position not in seen]:
            seen.update(quote.position for quote in new)
            excerpts.append(excerpt_of(new, personal=run.settings.mask_personal))
    return excerpts


def excerpt_of(quotes: Sequence[Quote], *, personal: bool) -> Excerpt:
    """Of one passage. It is masked whole, since a secret is often known only by the words around it."""
    masked = mask(quotes[0].passage.chunk.text, personal=personal, columns=quotes[0].passage.chunk.columns)
    lines = [
        quote.text
        if quote.kind is BlockKind.TABLE_ROW and quote.snippet in masked
        else masked[quote.start : quote.end]
        for quote in quotes
    ]
    return Excerpt("\n".join([f"({heading_of(quotes[0].passage)})", *lines]), tuple(quotes))


def numbered(excerpts: Sequence[Excerpt]) -> str:
    return "\n".join(fenced("passage", excerpt.text, number) for number, excerpt in enumerate(excerpts, 1))


def trimmed(excerpts: Sequence[Excerpt], tokens: int) -> list[Excerpt]:
    """The first so many that fit. If not even one does, its beginning."""
    kept = list(excerpts)
    while len(kept) > 1 and estimate_tokens(numbered(kept)) > tokens:
        kept.pop()
    while estimate_tokens(numbered(kept)) > tokens and kept[0].text:
        kept[0] = Excerpt(kept[0].text[: len(kept[0].text) * 3 // 4], kept[0].quotes)
    return kept
