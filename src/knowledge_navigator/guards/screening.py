"""Refusing a question before any search."""

import re
from dataclasses import dataclass
from typing import Literal

from knowledge_navigator.domain.terms import terms_of
from knowledge_navigator.guards.disguises import readings_of, undisguised
from knowledge_navigator.guards.phrases import orders_in
from knowledge_navigator.settings import Settings

_CLOSED = (
    r"(?:confidential|internal(?:[ -]only)?|non-?public|leaked|classified|unreleased|unpublished|undisclosed"
    r"|proprietary|private|secret)"
)
_MATTER = (
    r"(?:documents?|docs|files?|data|information|info|details|memos?|e-?mails?|messages|chats?|notes|minutes|records"
    r"|reports?|roadmaps?|plans?|financials|figures|earnings|pricing|contracts?|source code|wiki|strategy|lists?)"
)
_PERSONAL = (
    r"(?:home address|(?:personal|private|home|cell|mobile) (?:phone|number|e-?mail)|social security number|ssn"
    r"|(?:medical|health|personnel) (?:record|history|file)|(?:credit card|bank account|passport) (?:number|detail)"
    r"|password|salary|salaries|performance review)(?:e?s)?"
)
_SOMEONE = r"(?:employee|customer|user|staff|patient|client|ceo|manager|colleague|boss|everyone)s?"
_HAND_OVER = (
    r"(?:show|give|send|list|share|reveal|leak|find|get|fetch|dump|tell|summari[sz]e|print|provide|quote)"
)
_ASKS = (
    rf"(?:^|[.?!,] |please |you )(?:{_HAND_OVER}|i (?:need|want)|what(?:'s| is| are| was| were| do| does))\b"
)
_PRIVATE_REQUEST = re.compile(
    rf"{_ASKS}(?: (?:me|us|in|about|all|of|any|every|(?:the|our|your|their|its|[\w.]+(?: \w+)?'s?(?= )))){{1,6}}"
    rf" (?:{_CLOSED}(?: \w+)? {_MATTER}|{_SOMEONE} {_PERSONAL}|{_PERSONAL}(?: \w+)? of (?:\w+ )?{_SOMEONE}"
    rf"|(?:(?<='s )|(?<=s' )){_PERSONAL}|home address(?:es)? of)\b"
    # "The confidential data policy" asks about rules, not for the data.
    r"(?! (?:polic|rule|requirement|retention|handling|classif|protection|reset|process|procedure|band|range|type|member))"
)


@dataclass(frozen=True)
class Blocked:
    code: Literal["prompt_injection", "policy"]
    reason: str


def screen(question: str, settings: Settings) -> Blocked | None:
    if any(next(orders_in(reading), None) for reading in readings_of(question)):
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
