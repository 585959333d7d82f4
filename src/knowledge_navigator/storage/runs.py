"""How the last run over the whole of a root went."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from knowledge_navigator.storage.records import Problem
from knowledge_navigator.storage.rows import in_utc
from knowledge_navigator.storage.tables.documents import roots
from knowledge_navigator.storage.tables.sources import last_runs


class LastRun(NamedTuple):
    tried_at: datetime
    is_finished: bool
    problems: list[Problem]
    """Of the source as a whole. Its entries hold their own."""


def save_run(
    connection: Connection, root_id: int, *, is_finished: bool, problems: Sequence[Problem] = ()
) -> None:
    connection.execute(delete(last_runs).where(last_runs.c.root_id == root_id))
    if connection.scalar(select(roots.c.id).where(roots.c.id == root_id)):  # it may be removed meanwhile
        row = {"tried_at": datetime.now(UTC), "is_finished": is_finished, "problems": list(problems)}
        connection.execute(insert(last_runs).values(root_id=root_id, **row))


def read_runs(connection: Connection, tenant: str) -> dict[int, LastRun]:
    """By root."""
    return {
        row.root_id: LastRun(in_utc(row.tried_at), row.is_finished, [Problem(*each) for each in row.problems])
        for row in connection.execute(select(last_runs).join(roots).where(roots.c.tenant == tenant))
    }
