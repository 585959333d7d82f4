"""Whether a claim denies what its evidence states, or states what it denies."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from knowledge_navigator.domain.english import NEGATION
from knowledge_navigator.domain.terms import terms_of
from knowledge_navigator.grounding.faults import Fault, Sureness, certain_if

_IDIOM = r"not (?:just|merely)\b|no(?:,| matter| fewer than)"
_NEGATION = re.compile(
    rf"(?!{_IDIOM})(?:\b\w+n['’]t\b|{NEGATION}|\b(?:nobody|nothing|without)\b)", re.IGNORECASE
)
# Words by which a text can deny something without a negation.
_DENIAL = re.compile(
    r"\b(?:non|un(?!der|i|til|less)\w{4,}|in(?:eligible|valid|active|effective|sufficient|dependent)\w*|impossible"
    r"|(?!regard|never|nonethe)\w{3,}less|lack\w*|fail\w*|absen\w+|abst[ai]\w*n\w*|avoid\w*|prohibit\w*|forb[aio]d\w*|ban(?:s|ned)?|refus\w+"
    r"|den[iy]\w*|exclu\w+|except|exempt|prevent\w*|rarely|seldom|hardly|free|optional|instead|rather|only)\b",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[;:!?\n—]|[.,](?!\d)|\b(?:but|because|while|although|if|when|which|whereas)\b")
_OPPOSITES = {
    "not": "", "never": "", "no": "", "without": "with", "cannot": "can", "can't": "can", "won't": "will",
}  # fmt: skip
_SCOPE = 4
_ONLY_CLAIM_DENIES = "The claim denies what the evidence does not."


class _Clause(NamedTuple):
    terms: list[str]
    denies: bool


class _Negated(NamedTuple):
    word: re.Match[str]
    before: list[str]
    after: list[str]


def negation_faults(claim: str, premise: str) -> Iterator[Fault]:
    ours, theirs = list(_clauses(claim)), list(_clauses(premise))
    denials = [clause for clause in theirs if clause.denies]
    for negated in _negations(claim):
        affirmed = _without(negated, claim)
        if not denials:
            yield Fault(_ONLY_CLAIM_DENIES, Sureness.LIKELY, affirmed)
        elif _affirmed(negated, theirs):
            yield Fault(_ONLY_CLAIM_DENIES, certain_if(affirmed is None), affirmed)
        elif not any(set(negated.after[:3]) & set(clause.terms) for clause in denials):
            yield Fault(_ONLY_CLAIM_DENIES, Sureness.LIKELY)
        if affirmed:
            yield Fault(_ONLY_CLAIM_DENIES, Sureness.POSSIBLE, affirmed)
    for negated in _negations(premise):
        holding = [clause for clause in ours if set(negated.after[:2]) & set(clause.terms)]
        holding = _closest({*negated.before, *negated.after}, holding)
        if (
            holding
            and not any(clause.denies for clause in holding)
            and not _said_too(negated, holding, theirs)
        ):
            yield Fault("The evidence denies what the claim states.", Sureness.LIKELY)


def _clauses(text: str) -> Iterator[_Clause]:
    for clause in _CLAUSE_END.split(text):
        yield _Clause(terms_of(clause), bool(_NEGATION.search(clause) or _DENIAL.search(clause)))


def _negations(text: str) -> Iterator[_Negated]:
    for word in _NEGATION.finditer(text):
        before, after = _CLAUSE_END.split(text[: word.start()])[-1], _CLAUSE_END.split(text[word.end() :])[0]
        yield _Negated(word, terms_of(before)[-_SCOPE:], terms_of(after)[:_SCOPE])


def _without(negated: _Negated, claim: str) -> str | None:
    """The claim with this negation undone, where one word does that."""
    word = negated.word[0].lower().replace("’", "'")
    opposite = _OPPOSITES.get(word, word[:-3] if word.endswith("n't") else None)
    if opposite is None:
        return None
    return " ".join(f"{claim[: negated.word.start()]}{opposite}{claim[negated.word.end() :]}".split())


def _affirmed(negated: _Negated, clauses: list[_Clause]) -> bool:
    """Whether the clauses that are most like the negated one deny nothing."""
    wanted = {*negated.before, *negated.after}
    holding = [clause for clause in clauses if set(clause.terms) & set(negated.after[:2])]
    best = _closest(wanted, holding)
    is_alike = bool(best) and 2 * len(wanted & set(best[0].terms)) >= len(wanted)
    return is_alike and not any(clause.denies for clause in best)


def _closest(terms: set[str], clauses: list[_Clause]) -> list[_Clause]:
    most = max((len(terms & set(clause.terms)) for clause in clauses), default=0)
    return [clause for clause in clauses if len(terms & set(clause.terms)) == most]


def _said_too(negated: _Negated, ours: list[_Clause], theirs: list[_Clause]) -> bool:
    """Whether the evidence also states it, in a clause as close to the claim as any that denies it."""
    claimed = {term for clause in ours for term in clause.terms}
    denied = next(term for term in negated.after if term in claimed)
    holding = [clause for clause in theirs if denied in clause.terms]
    return not max(holding, key=lambda clause: (len(claimed & set(clause.terms)), not clause.denies)).denies
