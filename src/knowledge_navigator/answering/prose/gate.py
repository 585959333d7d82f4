"""The gate for written claims: each is kept, re-pointed or stripped. No LLM takes part."""

import re
import time
from typing import NamedTuple

from knowledge_navigator.answering.drafts import DraftClaim
from knowledge_navigator.answering.prose.proposals import Proposal, Proposed
from knowledge_navigator.answering.state import Run
from knowledge_navigator.domain.terms import terms_of
from knowledge_navigator.grounding.passages import check_quotes, find_support

_ASKING = re.compile(r"(?:what|which|who|whom|whose|when|where|why|how)\b", re.IGNORECASE)


class Gated(NamedTuple):
    kept: list[DraftClaim]
    stripped: list[str]
    """The reason for each claim that went, without its words: what was not checked is shown nowhere."""
    is_calculated: bool = False

    @property
    def lost_too_much(self) -> bool:
        return len(self.stripped) > len(self.kept)


def pass_gate(proposal: Proposal, run: Run) -> Gated:
    kept, stripped, is_calculated = [], [], False
    for claim in proposal.claims:
        if time.monotonic() > run.deadline:
            stripped.append("No time was left to check it.")
        elif _is_question(claim.text, run.question):
            stripped.append("It asks, and states nothing.")
        elif isinstance(outcome := _judge(claim, proposal, run), str):
            stripped.append(re.sub("“.*”", "…", outcome))
        else:
            kept.append(outcome[0])
            is_calculated |= outcome[1]
    return Gated(kept, stripped, is_calculated)


def _is_question(text: str, asked: str) -> bool:
    """Small models repeat the question, whose words the evidence has."""
    is_echo = bool(_ASKING.match(text)) and set(terms_of(text)) <= set(terms_of(asked))
    return is_echo or text.endswith("?")


def _judge(claim: Proposed, proposal: Proposal, run: Run) -> tuple[DraftClaim, bool] | str:
    """The claim as it may be shown and whether it holds a sum, or why it may not."""
    entailment = run.encoders.entailment
    cited = [quote for excerpt in claim.cited for quote in excerpt.quotes]
    check, quotes = check_quotes(claim.text, cited, entailment)
    if check.supported:
        return DraftClaim(claim.text, quotes, "supported", round(check.score, 4)), bool(check.sums)
    others = [excerpt.quotes for excerpt in proposal.excerpts if (excerpt,) != claim.cited]
    found, quotes = find_support(claim.text, others, entailment)
    if found.supported:
        return DraftClaim(claim.text, quotes, "repointed", round(found.score, 4)), bool(found.sums)
    return check.reason if cited else found.reason
