"""Turning a yes-or-no question into the statement that it asks about."""

import re

from knowledge_navigator.answering.plan import AUXILIARY
from knowledge_navigator.domain.english import NEGATION
from knowledge_navigator.domain.terms import STOP_WORDS

_NEGATIVE = re.compile(rf"(?i){NEGATION}|\b(?:unsupported|unavailable|prohibited|forbidden)\b")
_QUESTION = re.compile(rf"(?i)^(?:([^,]*),\s*)??({AUXILIARY})(?:n['’]?t)?\s+(.+?)[?.\s]*$")
_PRONOUNS = frozenset(["i", "we", "you", "it", "they", "he", "she", "there", "this", "that", "one"])
_PREDICATE = re.compile(
    r"\w{2,}(?:ed|ble|ing|ory|ive|ous|al|ar|ant|ent|ly)$|(?:free|open|safe|paid|sent|kept|made|held|built|known|part|still|also|only)$"
)
_DETERMINERS = ("a", "an", "the", "my", "our", "all", "any")


def is_negative(text: str) -> bool:
    return _NEGATIVE.search(text) is not None


def statement_of(question: str) -> str:
    """Where the subject ends is a guess; the entailment model forgives a misplaced verb."""
    asked = _QUESTION.match(question)
    if asked is None:
        return question.rstrip("? ") + "."
    setting, auxiliary, words = asked[1], asked[2].lower(), asked[3].split()
    if auxiliary not in ("do", "does", "did"):
        words.insert(_subject_length(words, auxiliary), "are" if auxiliary == "am" else auxiliary)
    persons = {"i": "you", "we": "you", "my": "your", "our": "your", "me": "you"}
    text = " ".join(persons.get(word.lower(), word) for word in words)
    text = f"{setting}, {text}" if setting else text
    return text[0].upper() + text[1:] + "."


def _subject_length(words: list[str], auxiliary: str) -> int:
    if words[0].lower() in _PRONOUNS:
        return 1
    start = 2 if words[0].lower() in _DETERMINERS else 1
    is_copula = auxiliary in ("is", "are", "was", "were")
    for at, word in enumerate(words[start:], start):
        if word in (*_DETERMINERS, "be", "been", "have"):
            return at if is_copula or word not in _DETERMINERS else max(start, at - 1)
        if (
            is_copula
            and word.islower()
            and _PREDICATE.match(word)
            and (words[at + 1 :] or ["in"])[0] in STOP_WORDS
        ):
            return at
    return min(start, len(words)) if not is_copula else max(1, len(words) - 1)
