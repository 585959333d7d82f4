"""The nodes before any search: screen, resolve, cache and plan."""

from knowledge_navigator.answering.followups import resolve as resolve_follow_up
from knowledge_navigator.answering.plan import make_plan
from knowledge_navigator.answering.state import Refusal, Run, State
from knowledge_navigator.guards import screening
from knowledge_navigator.retrieval.query import analyse


def screen(state: State, run: Run) -> State:
    embedder = run.searcher.embedder if run.searcher.has_vectors else None
    if blocked := screening.screen(run.question, run.settings, embedder):
        return {"refusal": Refusal(blocked.code, blocked.reason)}
    if not run.corpus.size.chunks:
        reason = (
            "There are no documents to search; add some with `navigator ingest FOLDER`, or widen the scope."
        )
        return {"refusal": Refusal("no_documents", reason)}
    return {}


def resolve(state: State, run: Run) -> State:
    resolved = resolve_follow_up(
        run.question, run.history, lambda texts: run.encoders.embedder.embed_passages(texts)
    )
    if resolved.question != run.question and (blocked := screening.screen(resolved.question, run.settings)):
        return {"refusal": Refusal(blocked.code, blocked.reason)}
    detail = {"question": resolved.question, "context": resolved.context}
    return {"resolved": resolved.question, "context": resolved.context, "detail": detail}


def cache(state: State, run: Run) -> State:
    found = run.cached(state["resolved"], state["context"]) if run.cached else None
    return {"answer": found, "detail": {"hit": True}} if found else {"detail": {"hit": False}}


def plan(state: State, run: Run) -> State:
    made = make_plan(state["resolved"], run.strategy, max_sub_queries=run.profile.sub_queries)
    return {
        "plan": made,
        "route": made.route,
        "queries": [analyse(text, run.corpus, context=state["context"]) for text in made.sub_queries],
        "detail": {
            "query_type": made.query_type,
            "shape": made.shape,
            "route": made.route,
            "sub_queries": made.sub_queries,
        },
    }
