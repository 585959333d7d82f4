"""Hiding secrets behind masks of equal length, so that every range into the text still holds."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from knowledge_navigator.domain.answer import Answer
from knowledge_navigator.guards.credentials import Range, credentials_in
from knowledge_navigator.guards.identifiers import card_and_identity_numbers_in, personal_data_in

MASK = "•"  # means nothing in Markdown, unlike an asterisk
_HANDLES = {"trace_id", "session_id"}  # the caller needs these back as they are


def mask(text: str, *, personal: bool) -> str:
    """Hides credentials, card numbers and identity numbers; with `personal`, contact and bank details too."""
    return _cover(text, _sensitive_ranges(text, personal))


def mask_answer(answer: Answer, *, personal: bool) -> Answer:
    """A secret is often known only by the words around it, so one found in any field is hidden in all."""
    fields = answer.model_dump(exclude=_HANDLES)
    found: dict[str, list[Range]] = {}
    _map_texts(
        fields, lambda text: text in found or found.setdefault(text, _sensitive_ranges(text, personal))
    )
    secrets = {text[start:end] for text, ranges in found.items() for start, end in ranges}
    if not secrets:
        return answer
    # Markdown may have put a backslash before any mark. A plain word is hidden only where it was found.
    spellings = [r"\\?".join(map(re.escape, secret)) for secret in secrets if not secret.isalpha()]
    repeated = [
        re.compile(rf"(?<![^\W_]){spelling}(?![^\W_])") for spelling in spellings if len(spelling) < 2000
    ]

    def hide(text: str) -> str:
        repeats = (match.span() for pattern in repeated for match in pattern.finditer(text))
        return _cover(text, [*found[text], *repeats])

    masked = _map_texts(fields, hide)
    if short := answer.short_answer:  # it may be only a part of a secret
        snippets = (citation.snippet for citation in answer.citations)
        parts = (hide(text)[at : at + len(short)] for text in snippets if (at := text.find(short)) >= 0)
        masked["short_answer"] = max([hide(short), *parts], key=lambda part: part.count(MASK))
    return Answer.model_validate(masked | answer.model_dump(include=_HANDLES))


def _sensitive_ranges(text: str, personal: bool) -> list[Range]:
    return [
        *credentials_in(text),
        *card_and_identity_numbers_in(text),
        *(personal_data_in(text) if personal else ()),
    ]


def _cover(text: str, ranges: Iterable[Range]) -> str:
    pieces, done = [], 0
    for start, end in sorted(ranges):
        if end > done:
            start = max(start, done)
            pieces += [text[done:start], re.sub(r"\S", MASK, text[start:end])]
            done = end
    return "".join(pieces) + text[done:]


def _map_texts(value: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {key: _map_texts(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_map_texts(item, change) for item in value]
    return value
