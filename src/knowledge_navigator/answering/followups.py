"""Making a follow-up stand alone, without an LLM."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from knowledge_navigator.domain.answer import MAX_QUESTION_CHARACTERS, Turn
from knowledge_navigator.domain.corpus import Vector
from knowledge_navigator.domain.names import names_in
from knowledge_navigator.domain.terms import terms_of

MAX_QUESTIONS = 4
"""Only this many earlier questions are looked at, however long the history is."""
SAME_TOPIC = 0.25
"""The cosine from which a question continues the conversation."""
_SHORT_TERMS = 2
_REPLY_CHARACTERS = 400
_ELLIPSIS = re.compile(
    r"(?i)^\W*(?:(?:(?:and|but|ok|so),?\s+)?(?:what|how)\s+about|and|same\s+for)\s+(?:(?:for|in|on|at|with)\s+)?(?:the\s+)?([^?]{1,60})\??$"
)
_ASKS = re.compile(r"(?i)\b(?:what|which|who|when|where|why|how|is|are|do|does|can)\b")
_PRONOUN = re.compile(
    r"""(?ix)\b(?:(?P<owner>its|their|his)|(?<!is\s)it|(?<=is\s)it(?!\s+\w+\s+(?:to|that|for)\b)|they|them|he|she|him|her
    |(?:this|that|these|those)(?:\s+ones?)?(?=\s*[?.,]|\s*$|\s+(?:cost|mean|take|work|apply|include)\b))\b"""
)
_POINTER = re.compile(
    r"(?i)\b(?:this|these|those|there|such|same|else|instead|other|also|too|more|meant?|here)\b"
)
_MODIFIER = re.compile(
    r"(?i)\b(?:full|part|new|senior|junior|permanent|temporary|regular|standard)(?:-\w+)? $"
)
_WORD = re.compile(r"[^\W_]+(?:[-'’.][^\W_]+)*")
_NOT_A_TOPIC = frozenset(
    terms_of("many much long often must need get use take make give tell know want please not")
)

Embed = Callable[[Sequence[str]], Vector]


class Resolved(NamedTuple):
    question: str
    context: str = ""
    """Earlier words that should steer the search; empty for a new topic."""


def resolve(question: str, history: Sequence[Turn], embed: Embed) -> Resolved:
    asked = [
        turn.content[:MAX_QUESTION_CHARACTERS]
        for turn in history
        if turn.role == "user" and turn.content.strip()
    ]
    if not asked:
        return Resolved(question)
    earlier = asked[-MAX_QUESTIONS:]
    previous = earlier[0]
    for later in earlier[1:]:  # an earlier follow-up must stand alone too, before it can be built on
        previous = rewrite(later, previous, embed)
    reply = next(
        (
            re.sub(r"\[\d+\]", "", turn.content[:_REPLY_CHARACTERS])
            for turn in history[-1:]
            if turn.role == "assistant"
        ),
        "",
    )
    rewritten = rewrite(question, previous, embed)
    if rewritten != question and _ELLIPSIS.match(question):
        return Resolved(rewritten)
    context = f"{previous} {reply}".strip()
    leans = (
        rewritten != question or len(terms_of(question)) <= _SHORT_TERMS or bool(_POINTER.search(question))
    )
    if not leans:
        own, exchange = embed([question, context])
        leans = float(own @ exchange) >= SAME_TOPIC
    return Resolved(rewritten, context if leans else "")


def rewrite(question: str, previous: str, embed: Embed) -> str:
    """Fill in what the question leaves out, from the one before it."""
    if (ellipsis := _ELLIPSIS.match(question)) and not _ASKS.search(ellipsis[1]) and terms_of(ellipsis[1]):
        return _substitute(ellipsis[1].strip(" .!"), previous, embed)
    pronoun = _PRONOUN.search(question)
    if pronoun is None or _has_own_antecedent(question[: pronoun.start()]) or not (topic := _topic(previous)):
        return question
    return (
        question[: pronoun.start()] + topic + ("'s" if pronoun["owner"] else "") + question[pronoun.end() :]
    )


def _has_own_antecedent(before: str) -> bool:
    return bool(names_in(before)) or len(set(terms_of(before)) - _NOT_A_TOPIC) >= 3


def _phrases(text: str) -> list[tuple[int, int]]:
    """Runs of content words."""
    runs: list[tuple[int, int]] = []
    for word in _WORD.finditer(text):
        if set(terms_of(word[0])) - _NOT_A_TOPIC:
            joined = bool(runs) and text[runs[-1][1] : word.start()] == " "
            runs.append((runs.pop()[0] if joined else word.start(), word.end()))
    return runs


def _topic(question: str) -> str:
    """Its longest name, or else its longest phrase."""
    options = names_in(question) or [question[start:end] for start, end in _phrases(question)]
    return max(reversed(options), key=lambda option: len(option.split()), default="")


def _substitute(new: str, previous: str, embed: Embed) -> str:
    """Put the new subject in the place of the words most like it."""
    words = [word for word in _WORD.finditer(previous) if set(terms_of(word[0])) - _NOT_A_TOPIC][:24]
    spans = [(word.start(), word.end()) for word in words]
    spans += [(a.start(), b.end()) for a, b in pairwise(words) if b.start() == a.end() + 1]
    spans += [(at, at + len(name)) for name in names_in(previous) if (at := previous.find(name)) >= 0]
    if not spans:
        return new
    vectors = embed([new, *(previous[start:end] for start, end in spans)])
    size = len(new.split())
    fit = [
        0.05 * (len(previous[a:b].split()) == size) + 0.1 * (previous[a].isupper() == new[0].isupper())
        for a, b in spans
    ]
    start, end = spans[int(np.argmax(vectors[1:] @ vectors[0] + fit))]
    # A modifier belongs to the word that is replaced: "full members" gives way to "students" whole.
    modifier = _MODIFIER.search(previous[:start]) if size == 1 else None
    return previous[: modifier.start() if modifier else start] + new + previous[end:]
