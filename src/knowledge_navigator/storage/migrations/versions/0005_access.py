"""Tenants, people, keys, sessions, restricted places and the audit log."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")
Moment = sa.DateTime(timezone=True)


def _keys(*names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, sa.Text, primary_key=True) for name in names]


def _required(kind: Any, *names: str, index: bool = False) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False, index=index) for name in names]


def _optional(kind: Any, *names: str, index: bool = False) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, index=index) for name in names]


def _quota() -> list[sa.Column[Any]]:
    return [*_optional(sa.Integer, "quota"), *_required(sa.Integer, "used"), *_optional(sa.Text, "used_on")]


def upgrade() -> None:
    op.create_table("tenants", *_keys("tenant"), *_required(Moment, "created_at"))
    op.create_table("guests", *_keys("tenant"), *_quota())
    op.create_table(
        "people",
        *_keys("tenant", "user"),
        *_optional(sa.Text, "role", "provider_role"),
        *_required(sa.JSON, "groups", "provider_groups"),
        *_required(sa.Boolean, "disabled"),
        *_optional(sa.Text, "subject", index=True),
        *_optional(Moment, "signed_in_at"),
    )
    op.create_table(
        "api_keys",
        *_keys("key_id"),
        *_required(sa.Text, "tenant", index=True),
        *_required(sa.Text, "user", "digest", "label", "role"),
        *_required(Moment, "created_at"),
        *_optional(Moment, "expires_at", "revoked_at"),
        *_quota(),
        sa.UniqueConstraint("digest", name="uq_api_keys_digest"),
    )
    op.create_table(
        "sessions",
        *_keys("digest"),
        *_required(sa.Text, "tenant", "user"),
        *_optional(sa.Text, "key_id", "proof"),
        *_required(Moment, "expires_at", index=True),
    )
    op.create_table(
        "sign_ins",
        *_keys("digest"),
        *_required(sa.Text, "nonce", "verifier"),
        *_required(Moment, "expires_at", index=True),
    )
    op.create_table("restricted_places", *_keys("tenant", "location"), *_required(sa.JSON, "groups"))
    op.create_table(
        "audit_events",
        sa.Column("id", Id, primary_key=True),
        *_required(sa.Text, "tenant", "user", "kind", "action", "outcome"),
        *_required(Moment, "at", index=True),
        *_optional(sa.Text, "key_id", "address"),
        *_required(sa.JSON, "details"),
        sa.Index("ix_audit_events_tenant_id", "tenant", "id"),
        sqlite_autoincrement=True,
    )
