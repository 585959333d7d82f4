"""Background jobs, answers that may be given again, evaluations, and what a tenant has tuned."""

from sqlalchemy import JSON, Column, DateTime, ForeignKey, Index, Integer, LargeBinary, Table, Text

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

# In parts, so that no statement carries a whole upload.
job_files = Table(
    "job_files",
    metadata,
    Column("job_id", Text, ForeignKey("jobs.job_id", ondelete="CASCADE"), primary_key=True),
    Column("part", Integer, primary_key=True, autoincrement=False),
    Column("data", LargeBinary, nullable=False),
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

evaluation_runs = Table(
    "evaluation_runs",
    metadata,
    Column("id", Id, primary_key=True),
    Column("tenant", Text, nullable=False, index=True),
    Column("user", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("summary", JSON, nullable=False),
    sqlite_autoincrement=True,
)

# The reply is a quotation, and the figures outlive it. Of two rows for one question, the later counts.
evaluation_results = Table(
    "evaluation_results",
    metadata,
    Column("id", Id, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("run_id", Id, ForeignKey("evaluation_runs.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("result", JSON, nullable=False),
    Column("quotation_id", Id),
    sqlite_autoincrement=True,
)

tunings = Table(
    "tunings",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)
