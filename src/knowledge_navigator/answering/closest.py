"""The passages that a refusal shows, for the asker to judge."""

from dataclasses import replace

from knowledge_navigator.answering.state import Findings
from knowledge_navigator.domain.quotes import Quote, quotes_of
from knowledge_navigator.domain.terms import count_words, has_cjk
from knowledge_navigator.retrieval.candidates import Candidate
from knowledge_navigator.retrieval.reranking import match

CLOSEST = 3
CLOSEST_WORDS = 80
_CHARACTERS = 800  # code and addresses have long words


def closest_in(findings: Findings) -> list[Quote]:
    """The likeliest stretch of each of the best passages, as one range."""
    chances = {pick.quote: pick.chance for pick in findings.picks}
    picked = (pick.candidate for pick in findings.picks)
    candidates = dict.fromkeys([*picked, *(each for each in findings.candidates[:CLOSEST] if each.quotes)])
    stretches = []
    for candidate in list(candidates)[:CLOSEST]:
        is_read = any(quote in chances for quote in candidate.quotes)
        worths = [
            chances.get(quote, 0.0) if is_read else match(findings.query, candidate, quote)
            for quote in candidate.quotes
        ]
        stretches.append(_stretch(candidate, worths))
    return stretches


def _stretch(candidate: Candidate, worths: list[float]) -> Quote:
    """It grows from the best unit, to the worthier side. It never crosses text that addresses an AI."""
    quotes = candidate.quotes
    first = last = worths.index(max(worths))
    whole = quotes[first]
    while not _fits(whole):
        whole = replace(
            whole, end=whole.start + len(whole.snippet[: len(whole.snippet) * 9 // 10].rsplit(None, 1)[0])
        )
    units = quotes_of(candidate.passage)
    while not whole.cells:
        wider = {
            side: replace(whole, start=quotes[a].start, end=quotes[b].end)
            for side, a, b in ((last + 1, first, last + 1), (first - 1, first - 1, last))
            if 0 <= side < len(quotes)
            and sum(quotes[a].start <= unit.start < quotes[b].end for unit in units) == b - a + 1
        }
        if not (sides := [side for side, each in wider.items() if _fits(each)]):
            break
        side = max(sides, key=lambda at: max(worths[at:] if at > last else worths[: at + 1]))
        whole, first, last = wider[side], min(first, side), max(last, side)
    return whole


def _fits(quote: Quote) -> bool:
    text = quote.snippet
    words = max(len(text.split()), count_words(text) * (2 if has_cjk(text) else 1))
    return words <= CLOSEST_WORDS and len(text) <= _CHARACTERS
