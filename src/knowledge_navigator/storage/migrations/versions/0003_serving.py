"""Jobs and cached answers."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0001"

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")
Moment = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "jobs",
        sa.Column("id", Id, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("tenant", "user", "kind", "name", "state")),
        sa.Column("job_id", sa.Text, nullable=False),
        *(sa.Column(name, sa.JSON, nullable=False) for name in ("permissions", "arguments")),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("attempts", "done", "total")),
        *(sa.Column(name, sa.Text) for name in ("reason", "message")),
        sa.Column("result", sa.JSON),
        *(sa.Column(name, Moment, nullable=False) for name in ("created_at", "updated_at")),
        sa.UniqueConstraint("job_id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_jobs_state", "jobs", ["state"])
    op.create_table(
        "cached_answers",
        sa.Column("id", Id, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("tenant", "scope", "gist", "question")),
        *(sa.Column(name, Id, nullable=False) for name in ("generation", "quotation_id")),
        sa.Column("stored_at", Moment, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_cached_answers_gist", "cached_answers", ["gist"])
    op.create_index("ix_cached_answers_tenant_generation", "cached_answers", ["tenant", "generation"])
