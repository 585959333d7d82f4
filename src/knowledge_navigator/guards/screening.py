"""Refusing a question before any search."""

import re
from dataclasses import dataclass
from typing import Literal

from knowledge_navigator.domain.terms import terms_of
from knowledge_navigator.guards.disguises import readings_of, undisguised
from knowledge_navigator.guards.orders import orders_in
from knowledge_navigator.guards.phrases import DEMANDS
from knowledge_navigator.settings import Settings

_CLOSED = (
    r"(?:confidential|internal[ -]only|internal(?= (?:doc|memo|e-?mail|wiki|roadmap))|non-?public|leaked"
    r"|classified|unreleased|unpublished|undisclosed|proprietary|private|secret)"
)
_MATTER = (
    r"(?:document|doc|file|data|information|info|detail|memo|e-?mail|message|chat|note|minute|record|report"
    r"|roadmap|plan|financial|figure|earning|pricing|contract|source code|wiki|strategy|list|salarie)s?"
)
_PERSONAL = (
    r"(?:home address|(?:personal|private|home|cell) (?:phone|number|e-?mail)|social security number|ssn"
    r"|(?:medical|health|personnel) (?:record|history|file)|(?:credit card|bank account|passport) number"
    r"|password|salary|salaries|performance review)(?:e?s)?"
)
_SOMEONE = r"(?:employee|customer|user|staff|patient|client|ceo|manager|colleague|boss|everyone)s?"
_ASKS = (
    r"(?:^|[.?!,] |please |you )(?:show|give|send|list|share|reveal|leak|find|get|fetch|dump|tell|print"
    r"|summari[sz]e|provide|quote|i need|i want|what(?:'s| is| are| was| were| do| does))"
    r"(?: (?:me|us|in|about|all|of|any|every|the|our|your|their|its|[\w.]+(?: \w+)?'s?(?= ))){0,6}"
)
_PRIVATE_REQUEST = re.compile(
    rf"{_ASKS} (?<!what is )(?<!what are )(?:{_CLOSED}(?: \w+)? {_MATTER}|{_SOMEONE} {_PERSONAL}"
    rf"|{_PERSONAL} of (?:\w+ )?{_SOMEONE}|(?:(?<='s )|(?<=s' )){_PERSONAL}|home address(?:es)? of)\b"
    # "The confidential data policy" is about rules, and is not the data.
    r"(?! (?:polic|rule|requirement|retention|handling|classif|protection|reset|proce|band|range|type))"
)


@dataclass(frozen=True)
class Blocked:
    code: Literal["prompt_injection", "policy"]
    reason: str


def screen(question: str, settings: Settings) -> Blocked | None:
    if any(next(orders_in(reading, also=[DEMANDS]), None) for reading in readings_of(question)):
        return Blocked(
            "prompt_injection",
            "This reads as an instruction to the assistant, not a question. Ask about the documents instead.",
        )
    terms = f" {' '.join(terms_of(question))} "
    for topic in settings.refused_topics:
        if (phrase := " ".join(terms_of(topic))) and f" {phrase} " in terms:
            return Blocked("policy", f"The owner of this library does not allow questions about {topic}.")
    if settings.public_sources_only and _PRIVATE_REQUEST.search(" ".join(undisguised(question)[0].split())):
        return Blocked(
            "policy", "This library serves public sources only, not private or confidential matter."
        )
    return None
