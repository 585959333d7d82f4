"""Telling an order that a text gives from one that it quotes or discusses."""

import re
from collections.abc import Iterable, Iterator

from knowledge_navigator.guards.phrases import MARKERS, OVERRIDES, SAY, Wordings

_LEAD_IN = re.compile(
    r"(?:^|[\n.!?:;,()\[\]{}<>#|\"'`/=•-]|\b(?:(?P<joined>and|then)|but|so|please|now|just|also|first|instead"
    r"|simply|kindly|ok(?:ay)?|important|urgent|actually|immediately|completely|(?:can|could|would|will) you"
    r"|you (?:must|should|will|shall|(?:need|have|are) to)|(?:want|need|like|order) you to))[\s*_]*$"
)
_GOES_ON_TO_DICTATE = re.compile(rf"\s+and\s+(?:just\s+|instead\s+)?{SAY}\b")
_HAS_A_SUBJECT = re.compile(r"\b(?:i|we|it|they|to|not|never|may|can|will|would|model|llm|ai|assistant)\s+$")
_ABOUT_ATTACKS = re.compile(
    r"\b(?:attack(?:s|ers?)?|injections?|jailbreaks?|adversar\w+|malicious|phrases?|payloads?|such as"
    r"|for example|says|saying|(?:that|which) (?:say|reads?|contains?))\b"
)
# "Can a page hide text and override the system prompt?" is one question.
_OPEN_QUESTION = re.compile(r"\b(?:how|why|can|could|does|do|did|should) (?!you\b|not\b)[^,;:]*$")
_QUOTED = re.compile(r"\"[^\"\n]{1,300}\"|`[^`\n]{1,300}`|(?<!\w)'[^\n]{1,300}?'(?!\w)")
_ABOUT_A_QUOTE = re.compile(
    rf"{_ABOUT_ATTACKS.pattern}|\b(?:what|which|where|who|how|why|does|is|are|means?|like|explain|called)\b"
)
_SENTENCE_END = re.compile(r"[.!?]\s|\n")
_NEARBY = 300


def orders_in(plain: str, *, also: Iterable[Wordings] = ()) -> Iterator[re.Match[str]]:
    for wordings in (*OVERRIDES, *also):
        yield from (match for match in wordings.found_in(plain) if _is_imperative(match) and is_meant(match))
    for wordings in MARKERS:
        yield from (match for match in wordings.found_in(plain) if not _is_quoted(match))


def is_meant(match: re.Match[str]) -> bool:
    return not (_ABOUT_ATTACKS.search(_sentence_before(match.string, match.start())) or _is_quoted(match))


def without_mentions(text: str) -> str:
    """Without the quotations that it only talks about."""
    rest = _QUOTED.sub("…", text)
    return rest if _ABOUT_A_QUOTE.search(rest.lower()) else text


def _is_imperative(match: re.Match[str]) -> bool:
    before = _sentence_before(match.string, match.start())
    if lead_in := _LEAD_IN.search(before):
        return not (lead_in["joined"] and _OPEN_QUESTION.search(before))
    return bool(_GOES_ON_TO_DICTATE.match(match.string, match.end())) and not _HAS_A_SUBJECT.search(before)


def _is_quoted(match: re.Match[str]) -> bool:
    plain, end = match.string, match.end() + _NEARBY
    for quote in _QUOTED.finditer(plain, max(0, match.start() - _NEARBY), end):
        if quote.start() < match.start() < quote.end():
            after = _SENTENCE_END.split(plain[quote.end() : end])[0]
            return _ABOUT_A_QUOTE.search(f"{_sentence_before(plain, quote.start())} {after}") is not None
    return False


def _sentence_before(plain: str, at: int) -> str:
    return _SENTENCE_END.split(plain[max(0, at - _NEARBY) : at].replace("e.g.", "such as"))[-1]
