"""The library's own state, and the log of its changes."""

from sqlalchemy import JSON, Column, Table, Text

from knowledge_navigator.storage.tables import Id, metadata

# One row. Every published change updates it, which puts the writers in order.
head = Table(
    "head",
    metadata,
    Column("generation", Id, nullable=False),
    Column("documents_generation", Id, nullable=False),
    Column("next_id", Id, nullable=False),
    Column("next_chunk_id", Id, nullable=False),
    Column("embedder", Text),
    Column("embedded_through", Id, nullable=False),
    Column("revisions", JSON, nullable=False),
)

changes = Table(
    "changes",
    metadata,
    Column("position", Id, primary_key=True, autoincrement=False),
    Column("kind", Text, nullable=False),
    Column("start", Id, nullable=False),
    Column("stop", Id, nullable=False),
    Column("stamp", Text, nullable=False),
)
