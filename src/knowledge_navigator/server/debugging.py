"""The graph's state as JSON."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from knowledge_navigator.answering.state import State
from knowledge_navigator.domain.answer import TraceStep
from knowledge_navigator.domain.documents import Passage
from knowledge_navigator.guards.masking import mask_answer

MAX_DEPTH = 12


def shown_state(state: State, *, personal: bool) -> dict[str, Any]:
    """It is masked as a part of its answer, so that a secret found in one place is hidden in all."""
    answer = state["answer"]
    detail = {"state": _plain(state, MAX_DEPTH)}
    whole = TraceStep(node="debug", status="ok", detail=detail, ts=answer.trace[0].ts, duration_ms=0)
    masked = mask_answer(answer.model_copy(update={"trace": [whole]}), personal=personal)
    return {**masked.trace[0].detail["state"], "answer": answer}


def _plain(value: Any, depth: int) -> Any:
    if not depth:
        return "…"
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    if isinstance(value, Passage):  # each of its sentences refers to it
        chunk = value.chunk
        text = "\n".join(filter(None, (chunk.table_header, chunk.text)))
        return {"id": value.id, "source": value.document.source, "text": text}
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {str(key): _plain(item, depth - 1) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_plain(item, depth - 1) for item in value]
    return to_jsonable_python(value, fallback=str, inf_nan_mode="null")
