"""A claim that states outright what its evidence states only on a condition.

The entailment model passes these, since it has learnt that a part of a sentence follows from the whole.
"""

import re
from collections.abc import Iterator

from knowledge_navigator.domain.terms import terms_of
from knowledge_navigator.grounding.faults import Fault

_CONDITION = re.compile(
    r"""(?ix)\b(?:
    if|unless|except|provided\ that|on\ condition|(?:as|so)\ long\ as(?!\ \d)
    |(?<=,\ )(?:provided|subject\ to)
    |(?<!not\ )only\ (?:when|after|for|with|on|in|to|during)
    |(?:for|on)\ (?:[^\W\d]+\ ){1,3}
        (?:over|under|above|below|exceeding|(?:of\ )?(?:at\ least|(?:more|less|longer|older)\ than))
        (?=\ \W?\d)
    )\b(?:[^,;:().]|[.,](?=\d))*"""
)
# An "if" that concedes, compares or means "whether", and one that leaves the matter to the reader.
_BEFORE_NO_CONDITION = re.compile(
    r"(?i)\b(?:even|as|what|see|sure|(?:un)?clear|(?:check|know|test|wonder|determin|decid|verif)\w*"
    r"|ask\w*(?: \w+){0,2}) $"
)
_NO_CONDITION = re.compile(
    r"(?i)if (?:any|not|so|necessary|needed|desired|possible|prompted|you (?:like|want|wish|prefer))\b"
)
_HEDGE = re.compile(
    r"(?i)\b(?:if|unless|except|provided|only|when(?:ever)?|as long as|subject to|depend\w+|some(?:times)?"
    r"|certain|most|usually|generally|normally|typically|often|might|could)\b"
)
_STATEMENT_END = re.compile(r"[;:]|\.(?=[A-Z][a-z])|, (?:and|but|while|whereas|which|so)\b")
_RESTATED = 0.7
"""The share of a claim's terms that must come from the statement on which the condition hangs."""


def condition_faults(claim: str, sentence: str) -> Iterator[Fault]:
    claimed = set(terms_of(claim))
    for condition in _CONDITION.finditer(sentence):
        before, after = sentence[: condition.start()], sentence[condition.end() :]
        if _BEFORE_NO_CONDITION.search(before) or _NO_CONDITION.match(condition[0]):
            continue
        statement = f"{_STATEMENT_END.split(before)[-1]} {_STATEMENT_END.split(after)[0]}"
        stated = set(terms_of(statement))
        is_kept = not claimed.isdisjoint(set(terms_of(condition[0])) - stated)
        is_hedged = not _hedges(claim) <= _hedges(statement)
        if not (is_kept or is_hedged) and len(claimed & stated) >= _RESTATED * len(claimed):
            yield Fault(f"The claim leaves out the evidence's condition “{condition[0].strip()}”.")


def _hedges(text: str) -> set[str]:
    return set(_HEDGE.findall(text.lower()))
