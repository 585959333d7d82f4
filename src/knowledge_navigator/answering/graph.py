"""The question graph.

screen -> resolve -> cache -> plan -> retrieve -> rerank -> (hop) -> assess -> write -> verify -> finish
                                         ^                             |                  |
                                         +------ repair (bounded) <----+------------------+--> refuse
"""

from collections.abc import Callable
from functools import cache
from typing import Any, cast

import langsmith
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime

from knowledge_navigator.answering.nodes import finishing, searching, understanding, writing
from knowledge_navigator.answering.nodes.steps import Node, is_late, run_step
from knowledge_navigator.answering.state import Run, State

Edge = Callable[[State, Run], str]
_STEPS_AN_ATTEMPT = 20


def _conclusion(state: State, run: Run) -> str:
    return "finish" if finishing.is_showable(state, run) else "refuse"


def _repair_or_conclude(state: State, run: Run) -> str:
    may_repair = run.strategy == "agentic" and len(state.get("corrections", [])) < run.settings.max_repairs
    return "repair" if state["shortfall"] and may_repair and not is_late(run) else _conclusion(state, run)


def _then(following: str) -> Edge:
    return lambda state, run: _conclusion(state, run) if is_late(run) else following


NODES: dict[str, tuple[Node, Edge]] = {
    "screen": (understanding.screen, _then("resolve")),
    "resolve": (understanding.resolve, _then("cache")),
    "cache": (understanding.cache, lambda state, run: END if "answer" in state else "plan"),
    "plan": (understanding.plan, _then("retrieve")),
    "retrieve": (searching.retrieve, _then("rerank")),
    "rerank": (searching.rerank, lambda state, run: "hop" if searching.wants_hop(state) else "assess"),
    "hop": (searching.hop, _then("assess")),
    "assess": (
        searching.assess,
        lambda state, run: _repair_or_conclude(state, run) if state["shortfall"] or is_late(run) else "write",
    ),
    "write": (writing.write, lambda state, run: "verify"),
    "verify": (writing.verify, _repair_or_conclude),
    "repair": (
        searching.repair,
        lambda state, run: _conclusion(state, run) if state["shortfall"] else "retrieve",
    ),
    "finish": (finishing.finish, lambda state, run: END),
    "refuse": (finishing.refuse, lambda state, run: END),
}
"""Each node, and what chooses the next. A node that sets `refusal` always leads to "refuse"."""


@cache
def question_graph() -> CompiledStateGraph[State, Run, State, State]:
    graph = StateGraph(State, context_schema=Run)
    for name, (node, edge) in NODES.items():
        _add(graph, name, node, edge)
    graph.add_edge(START, "screen")
    return graph.compile()


def _add(graph: StateGraph[State, Run, State, State], name: str, node: Node, edge: Edge) -> None:
    def step(state: State, runtime: Runtime[Run]) -> State:
        return run_step(name, node, state, runtime.context)

    def following(state: State, runtime: Runtime[Run]) -> str:
        return "refuse" if "refusal" in state and name != "refuse" else edge(state, runtime.context)

    graph.add_node(name, step)
    graph.add_conditional_edges(name, following)


def run_graph(run: Run, *, traced: bool = False) -> State:
    """The final state. Only `traced` lets LangSmith see it, whatever variables the process has inherited."""
    limit = _STEPS_AN_ATTEMPT * (run.settings.max_repairs + 2)
    with langsmith.tracing_context(enabled=traced):
        state: Any = question_graph().invoke({}, {"recursion_limit": limit}, context=run)
    return cast(State, state)
