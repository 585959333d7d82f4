"""Traces, gaps, feedback and regressions."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")
Moment = sa.DateTime(timezone=True)


def _columns(kind: Any, *names: str, nullable: bool = False) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=nullable) for name in names]


def _create(table: str, *contents: Any, indexes: tuple[list[str], ...] = ()) -> None:
    key = sa.Column("id", Id, primary_key=True)
    op.create_table(table, key, *_columns(sa.Text, "tenant"), *contents, sqlite_autoincrement=True)
    for columns in indexes:
        op.create_index(f"ix_{table}_{'_'.join(columns)}", table, columns)


def upgrade() -> None:
    _create(
        "traces",
        *_columns(sa.Text, "user", "trace_id", "question", "resolved_question"),
        *_columns(sa.Text, "session_id", "abstain_code", nullable=True),
        *_columns(Moment, "asked_at"),
        *_columns(sa.JSON, "options"),
        *_columns(sa.Float, "confidence", "latency_ms"),
        *_columns(Id, "generation", "reply_id", "evidence_id"),
        sa.UniqueConstraint("trace_id", name="uq_traces_trace_id"),
        indexes=(["asked_at"], ["tenant", "user", "session_id"]),
    )
    _create(
        "wordings",
        *_columns(sa.Text, "key", "text"),
        *_columns(Id, "gap_id", nullable=True),
        *_columns(sa.Boolean, "dismissed"),
        *_columns(Id, "checked_generation"),
        *_columns(sa.Text, "model", nullable=True),
        *_columns(sa.LargeBinary, "vector", nullable=True),
        indexes=(["key"], ["gap_id"]),
    )
    _create(
        "misses",
        *_columns(sa.Text, "user", "origin", "reference", "diagnosis"),
        *_columns(Id, "wording_id", "generation"),
        *_columns(sa.JSON, "concerns"),
        *_columns(sa.JSON, "groups", nullable=True),
        *_columns(Id, "nearest_id", "closed_by", nullable=True),
        *_columns(Moment, "asked_at"),
        *_columns(Moment, "closed_at", nullable=True),
        sa.ForeignKeyConstraint(
            ["wording_id"], ["wordings.id"], name="fk_misses_wording_id", ondelete="CASCADE"
        ),
        indexes=(["wording_id"], ["reference"], ["asked_at"]),
    )
    _create(
        "feedback",
        *_columns(sa.Text, "user", "trace_id", "verdict", "question", "resolved_question"),
        *_columns(sa.Text, "correction", "note", "regression", nullable=True),
        *_columns(sa.JSON, "options", "document_ids", "concerns"),
        *_columns(Moment, "given_at"),
        *_columns(Moment, "reviewed_at", nullable=True),
        sa.UniqueConstraint("tenant", "trace_id", "user", name="uq_feedback_tenant_trace_id_user"),
    )
    _create(
        "regressions",
        *_columns(sa.Text, "user", "name"),
        *_columns(sa.JSON, "question", "concerns"),
        *_columns(Moment, "created_at"),
        *_columns(Moment, "enforced_at", nullable=True),
        sa.UniqueConstraint("tenant", "name", name="uq_regressions_tenant_name"),
    )
