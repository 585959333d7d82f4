"""What a model is shown, and what it proposes."""

from dataclasses import dataclass
from typing import NamedTuple

from knowledge_navigator.domain.quotes import Quote


@dataclass(frozen=True)
class Excerpt:
    """One numbered passage of a prompt."""

    text: str
    quotes: tuple[Quote, ...]
    """What a claim that cites it is checked against."""


class Proposed(NamedTuple):
    """One sentence, not yet checked."""

    text: str
    cited: tuple[Excerpt, ...]


@dataclass(frozen=True)
class Proposal:
    claims: list[Proposed]
    excerpts: list[Excerpt]
    """Those that the model saw."""
    verdict: str | None = None
    """The "Yes" or "No" with which it opened. That is no claim, and is never shown on the model's word."""
    cut_tokens: int = 0
    """About how much of the evidence did not fit the window."""
    input_tokens: int = 0
    output_tokens: int = 0
