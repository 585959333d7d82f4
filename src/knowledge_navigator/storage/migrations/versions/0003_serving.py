"""Jobs, cached answers, evaluations and tunings."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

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
        "job_files",
        sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.job_id", ondelete="CASCADE"), primary_key=True),
        sa.Column("part", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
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
    op.create_table(
        "evaluation_runs",
        sa.Column("id", Id, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("tenant", "user", "name")),
        sa.Column("summary", sa.JSON, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_evaluation_runs_tenant", "evaluation_runs", ["tenant"])
    op.create_table(
        "evaluation_results",
        sa.Column("id", Id, primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("run_id", Id, sa.ForeignKey("evaluation_runs.id", ondelete="CASCADE"), nullable=False),
        sa.Column("result", sa.JSON, nullable=False),
        sa.Column("quotation_id", Id),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_evaluation_results_run_id", "evaluation_results", ["run_id"])
    op.create_table(
        "tunings",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("tenant", "name")),
        sa.Column("value", sa.JSON, nullable=False),
    )
