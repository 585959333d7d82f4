"""All the steps of a procedure, in order and with their code."""

from collections.abc import Sequence

from knowledge_navigator.answering.drafts import Draft, DraftClaim
from knowledge_navigator.answering.quoting.surroundings import position_in, section_quotes
from knowledge_navigator.answering.state import Findings, Run
from knowledge_navigator.domain.blocks import BlockKind
from knowledge_navigator.domain.documents import Passage
from knowledge_navigator.domain.quotes import Quote
from knowledge_navigator.retrieval.reranking import best_quote

MAX_STEPS = 60
BRIEF_ABOVE_WORDS = 195
"""A longer procedure is given by each step's first sentence and its code."""
_REACH = 12
_NEAR_BEST = 2.5


def write_procedure(findings: Findings, run: Run) -> Draft | None:
    """None where the best passages hold no numbered steps."""
    best = findings.candidates[0]
    for candidate in findings.candidates[: run.profile.passages]:
        if candidate.logit is None or best.score - candidate.score > _NEAR_BEST:
            break
        quotes = section_quotes(candidate.passage, run.corpus, reach=_REACH)
        at = position_in(quotes, best_quote(findings.query, candidate)) or 0
        if steps := _steps_near(quotes, at, candidate.passage):
            return _draft(steps, candidate.logit)
    return None


def _is_step(quote: Quote) -> bool:
    return (
        quote.kind is BlockKind.LIST_ITEM and quote.segment.marker[:1].isdigit() and quote.segment.level <= 1
    )


def _steps_near(quotes: Sequence[Quote], at: int, passage: Passage) -> list[Quote]:
    """The numbered list that holds the position, or else the nearest one that the passage leads into."""
    lists: list[list[int]] = []
    is_open = False
    for index, quote in enumerate(quotes):
        begins = _is_step(quote) and quote.begins_block and quote.segment.marker.strip(".)") == "1"
        if begins or (_is_step(quote) and not lists):
            lists.append([index])
            is_open = True
        elif _is_step(quote):  # it goes on after whatever stood between, unindented
            lists[-1] += range(lists[-1][-1] + 1, index + 1)
            is_open = True
        elif is_open and (quote.segment.level or quote.kind is BlockKind.CODE):
            lists[-1].append(index)
        else:
            is_open = False
    near = [
        steps
        for steps in lists
        if sum(_is_step(quotes[i]) and quotes[i].begins_block for i in steps) > 1
        and any(-1 <= passage.chunk.ordinal - quotes[i].passage.chunk.ordinal <= 0 for i in steps)
    ]
    nearest = min(near, key=lambda steps: (steps[-1] < at, min(abs(i - at) for i in steps)), default=[])
    return [quotes[index] for index in nearest]


def _draft(steps: list[Quote], logit: float) -> Draft:
    draft = Draft(signals={"steps": 1.0, "relevance": logit})
    if sum(quote.words for quote in steps) > BRIEF_ABOVE_WORDS:
        brief = [
            q for q in steps if q.kind is BlockKind.CODE or (q.kind is BlockKind.LIST_ITEM and q.begins_block)
        ]
        if len(brief) < len(steps):
            draft.notices.append(
                "The steps are shortened to their first sentences; the source has their details."
            )
        steps = brief
    starts = [at for at, quote in enumerate(steps) if _is_step(quote) and quote.begins_block]
    if len(starts) > MAX_STEPS:
        steps = steps[: starts[MAX_STEPS]]
        draft.notices.append(f"These are the first {MAX_STEPS} steps; the source has more.")
    draft.claims = [
        DraftClaim.quoting(q, is_item=q.kind is BlockKind.LIST_ITEM and q.begins_block) for q in steps
    ]
    return draft
