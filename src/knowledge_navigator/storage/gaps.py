"""Reading the unanswered questions by gap, and grouping, dismissing and closing them."""

from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Connection, func, null, select, update

from knowledge_navigator.domain.corpus import Vector
from knowledge_navigator.domain.principal import Principal
from knowledge_navigator.storage.catalog import batched
from knowledge_navigator.storage.concerns import hidden_documents, permitted
from knowledge_navigator.storage.misses import Diagnosis, Embedded, Origin
from knowledge_navigator.storage.rows import in_utc, update_rows
from knowledge_navigator.storage.tables.learning import misses, wordings


class Wording(NamedTuple):
    id: int
    text: str
    gap_id: int | None
    dismissed: bool
    checked_generation: int
    vector: Vector | None
    """None until it is embedded by the library's present embedder."""


class StoredMiss(NamedTuple):
    id: int
    wording_id: int
    gap_id: int
    text: str
    dismissed: bool
    user: str
    origin: Origin
    reference: str
    diagnosis: Diagnosis
    nearest_id: int | None
    generation: int
    closed_by: int | None
    asked_at: datetime
    closed_at: datetime | None


class Placement(NamedTuple):
    gap_id: int
    dismissed: bool


_GAP_ID = func.coalesce(wordings.c.gap_id, wordings.c.id)
_MISSES = select(
    misses.c.id,
    misses.c.wording_id,
    _GAP_ID,
    wordings.c.text,
    wordings.c.dismissed,
    *(misses.c[name] for name in StoredMiss._fields[5:]),
).join(wordings)


def count_ungrouped(connection: Connection, tenant: str) -> int:
    query = select(func.count()).where(wordings.c.tenant == tenant, wordings.c.gap_id.is_(None))
    return connection.execute(query).scalar_one()


def read_wordings(
    connection: Connection, tenant: str, model: str, ids: Collection[int] | None = None
) -> list[Wording]:
    columns = (wordings.c[name] for name in Wording._fields)
    query = select(*columns, wordings.c.model).where(wordings.c.tenant == tenant).order_by(wordings.c.id)
    queries = [query] if ids is None else [query.where(wordings.c.id.in_(batch)) for batch in batched(ids)]
    return [
        Wording._make(
            (*fields, np.frombuffer(vector, np.float16).astype(np.float32) if made_by == model else None)
        )
        for each in queries
        for *fields, vector, made_by in connection.execute(each)
    ]


def save_vectors(connection: Connection, embedded: Mapping[int, Embedded]) -> None:
    update_rows(connection, wordings, [{"row_id": id_, **each.to_row()} for id_, each in embedded.items()])


def save_placements(connection: Connection, placements: Mapping[int, Placement]) -> None:
    update_rows(connection, wordings, [{"row_id": id_, **each._asdict()} for id_, each in placements.items()])


def read_misses(
    connection: Connection, principal: Principal, since: datetime, *, closed: bool = False
) -> list[StoredMiss]:
    """Oldest first. One that concerns a document hidden from the principal is left out, question and all."""
    is_closed = misses.c.closed_at.is_not(None)
    return _read(connection, principal, (misses.c.asked_at > since) & (is_closed if closed else ~is_closed))


def misses_of_gap(connection: Connection, principal: Principal, gap_id: int) -> list[StoredMiss]:
    """An id stays good when its gap has joined an older one."""
    joined = select(_GAP_ID).where(wordings.c.id == gap_id, wordings.c.tenant == principal.tenant)
    return _read(connection, principal, _GAP_ID.in_([connection.scalar(joined) or gap_id]))


def misses_by_reference(
    connection: Connection, principal: Principal, references: Iterable[str]
) -> list[StoredMiss]:
    conditions = (misses.c.reference.in_(batch) for batch in batched(references))
    return [miss for condition in conditions for miss in _read(connection, principal, condition)]


def _read(connection: Connection, principal: Principal, condition: ColumnElement[bool]) -> list[StoredMiss]:
    query = _MISSES.where(misses.c.tenant == principal.tenant, condition).order_by(misses.c.id)
    rows = connection.execute(query.add_columns(null() if principal.is_owner else misses.c.concerns)).all()
    found = [
        StoredMiss._make((*fields, in_utc(asked_at), closed_at and in_utc(closed_at)))
        for *fields, asked_at, closed_at, _ in permitted(
            connection, principal, rows, lambda row: row.concerns
        )
    ]
    hidden = hidden_documents(connection, principal, {miss.closed_by for miss in found if miss.closed_by})
    return [miss for miss in found if miss.closed_by not in hidden]


def set_dismissed(connection: Connection, wording_ids: Iterable[int], dismissed: bool) -> None:
    update_rows(connection, wordings, [{"row_id": each, "dismissed": dismissed} for each in wording_ids])


def mark_checked(connection: Connection, wording_ids: Iterable[int], generation: int) -> None:
    rows = [{"row_id": each, "checked_generation": generation} for each in wording_ids]
    update_rows(connection, wordings, rows)


def askers_of(connection: Connection, miss_ids: Iterable[int]) -> dict[int, Principal]:
    """As they were when they asked."""
    query = select(misses.c.id, misses.c.tenant, misses.c.user, misses.c.groups)
    return {
        row.id: Principal(row.tenant, row.user, frozenset(row.groups or ()), is_owner=row.groups is None)
        for batch in batched(miss_ids)
        for row in connection.execute(query.where(misses.c.id.in_(batch)))
    }


def close_misses(connection: Connection, miss_ids: Iterable[int], document_id: int | None) -> None:
    closing = update(misses).values(closed_at=datetime.now(UTC), closed_by=document_id)
    for batch in batched(miss_ids):
        connection.execute(closing.where(misses.c.id.in_(batch), misses.c.closed_at.is_(None)))
