"""What to try when the evidence is weak. Each kind is tried once, where it would change the search."""

from collections.abc import Callable
from typing import NamedTuple

from knowledge_navigator.answering.state import Run
from knowledge_navigator.retrieval.query import Query, analyse
from knowledge_navigator.retrieval.reformulation import expand_acronyms, respell
from knowledge_navigator.retrieval.search import Route


class Repair(NamedTuple):
    queries: list[Query]
    route: Route


def _spelling(now: Repair, run: Run) -> Repair:
    def is_common(word: str) -> bool:
        return run.encoders.embedder.count_tokens([word.lower()]) == [1]

    def respelt(query: Query) -> Query:
        text = respell(query, run.corpus, is_common)
        return query if text == query.text else analyse(text, run.corpus, like=query)

    return Repair([respelt(query) for query in now.queries], now.route)


def _acronyms(now: Repair, run: Run) -> Repair:
    return Repair([expand_acronyms(query, run.corpus) for query in now.queries], now.route)


REPAIRS: dict[str, Callable[[Repair, Run], Repair]] = {
    "spelling": _spelling,
    "acronym": _acronyms,
}
