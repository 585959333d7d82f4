"""Background jobs, and answers that may be given again."""

from sqlalchemy import JSON, Column, DateTime, Index, Integer, Table, Text

from knowledge_navigator.storage.tables import Id, metadata

jobs = Table(
    "jobs",
    metadata,
    Column("id", Id, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("user", Text, nullable=False),
    Column("permissions", JSON, nullable=False),
    Column("job_id", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("arguments", JSON, nullable=False),
    Column("state", Text, nullable=False, index=True),
    Column("attempts", Integer, nullable=False),
    Column("done", Integer, nullable=False),
    Column("total", Integer, nullable=False),
    Column("reason", Text),
    Column("message", Text),
    Column("result", JSON(none_as_null=True)),
    Column("created_at", DateTime(timezone=True), nullable=False),
    Column("updated_at", DateTime(timezone=True), nullable=False),
    sqlite_autoincrement=True,
)

# The answer itself is a quotation, so that it is erased with any document that it quotes.
cached_answers = Table(
    "cached_answers",
    metadata,
    Column("id", Id, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("generation", Id, nullable=False),
    Column("scope", Text, nullable=False),
    Column("gist", Text, nullable=False, index=True),
    Column("question", Text, nullable=False),
    Column("quotation_id", Id, nullable=False),
    Column("stored_at", DateTime(timezone=True), nullable=False),
    Index(None, "tenant", "generation"),
    sqlite_autoincrement=True,
)
