"""Documents, their content and vectors, the change log, and quotations."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def _key(name: str = "id") -> sa.Column[Any]:
    return sa.Column(name, Id, primary_key=True, autoincrement=False)


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names]


def upgrade() -> None:
    counters = {
        "generation": 0,
        "documents_generation": 0,
        "next_id": 1,
        "next_chunk_id": 1,
        "embedded_through": 0,
    }
    head = op.create_table(
        "head", *_required(Id, *counters), *_optional(sa.Text, "embedder"), *_required(sa.JSON, "revisions")
    )
    op.bulk_insert(head, [{**counters, "revisions": []}])
    op.create_table(
        "changes", _key("position"), *_required(sa.Text, "kind", "stamp"), *_required(Id, "start", "stop")
    )
    op.create_table(
        "roots",
        _key(),
        *_required(sa.Text, "tenant", "kind", "location"),
        *_required(sa.JSON, "options"),
        *_optional(sa.DateTime(timezone=True), "synced_at"),
        sa.UniqueConstraint("tenant", "location"),
    )
    op.create_table(
        "removals",
        sa.Column("root_id", Id, sa.ForeignKey("roots.id"), primary_key=True),
        sa.Column("location", sa.Text, primary_key=True),
        sa.Column("member", sa.Text, primary_key=True),
    )
    op.create_table(
        "entries",
        _key(),
        sa.Column("root_id", Id, sa.ForeignKey("roots.id"), nullable=False, index=True),
        *_required(sa.Text, "tenant", "location", "restrictions", "own_restrictions", "recipe"),
        *_optional(sa.Text, "url", "fingerprint", "digest"),
        *_optional(sa.JSON, "problems"),
        sa.UniqueConstraint("tenant", "location"),
    )
    op.create_table(
        "contents",
        _key(),
        *_required(Id, "first_chunk_id"),
        *_required(sa.Integer, "chunk_count", "page_count"),
        *_required(sa.Text, "tenant", "key"),
        *_optional(sa.Text, "original"),
        *_required(sa.JSON, "warnings", "unread", "declared", "opening"),
        sa.UniqueConstraint("tenant", "key"),
    )
    op.create_table(
        "documents",
        _key(),
        sa.Column("entry_id", Id, sa.ForeignKey("entries.id"), nullable=False),
        sa.Column("content_id", Id, sa.ForeignKey("contents.id"), nullable=False, index=True),
        sa.Column("superseded_by", Id, sa.ForeignKey("documents.id", ondelete="SET NULL"), index=True),
        *_required(Id, "content_generation"),
        *_required(sa.Text, "tenant", "member", "source", "source_type", "title"),
        *_optional(sa.Text, "url", "date", "version", "status", "replaces"),
        *_required(sa.DateTime(timezone=True), "ingested_at"),
        *_required(sa.Float, "boost"),
        sa.UniqueConstraint("entry_id", "member"),
    )
    op.create_table(
        "pages",
        sa.Column("content_id", Id, sa.ForeignKey("contents.id"), primary_key=True),
        sa.Column("page_index", sa.Integer, primary_key=True),
        *_required(sa.JSON, "place"),
        *_required(sa.Text, "text"),
    )
    op.create_table(
        "chunks",
        _key(),
        sa.Column("content_id", Id, sa.ForeignKey("contents.id"), nullable=False, index=True),
        sa.Column("input_hash", sa.LargeBinary, nullable=False, index=True),
        *_required(sa.Integer, "ordinal", "page_index", "start"),
        *_required(sa.Text, "context", "table_header", "text"),
        *_required(sa.JSON, "layout"),
    )
    op.create_table(
        "vectors",
        _key(),
        *_required(sa.Text, "model"),
        *_required(sa.LargeBinary, "input_hash", "vector"),
        sa.UniqueConstraint("input_hash", "model"),
    )
    op.create_table(
        "quotations",
        sa.Column("id", Id, primary_key=True),
        *_required(sa.Text, "tenant"),
        *_optional(sa.JSON, "body"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "quoted_documents",
        sa.Column("quotation_id", Id, sa.ForeignKey("quotations.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("document_id", Id, sa.ForeignKey("documents.id"), primary_key=True, index=True),
    )
