"""Ranked passages without an answer."""

from knowledge_navigator.answering.conversation import Message, form_of
from knowledge_navigator.answering.drafts import Draft
from knowledge_navigator.answering.nodes import searching, understanding
from knowledge_navigator.answering.presentation import ranked
from knowledge_navigator.answering.state import Run, State
from knowledge_navigator.domain.answer import Retrieved

DEFAULT_RESULTS = 10


def search_only(run: Run, count: int | None) -> list[Retrieved]:
    if not run.corpus.size.chunks:
        return []
    state: State = {"message": Message(run.question, form_of(run.question, run.encoders.selector))}
    state.update(understanding.plan(state, run))
    state.update(searching.retrieve(state, run))
    if run.strategy in searching.RERANKING_STRATEGIES:
        state.update(searching.rerank(state, run))
    if searching.wants_hop(state):
        state.update(searching.hop(state, run))
    return ranked(state["findings"], Draft(), run)[: count or DEFAULT_RESULTS]
