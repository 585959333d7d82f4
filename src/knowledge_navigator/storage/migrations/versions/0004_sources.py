"""The last run of each source, and the visits of crawls."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def _root_id(table: str) -> sa.Column[int]:
    root = sa.ForeignKey("roots.id", name=f"fk_{table}_root_id", ondelete="CASCADE")
    return sa.Column("root_id", Id, root, primary_key=True, autoincrement=False)


def upgrade() -> None:
    op.create_table(
        "last_runs",
        _root_id("last_runs"),
        sa.Column("tried_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("is_finished", sa.Boolean, nullable=False),
        sa.Column("problems", sa.JSON, nullable=False),
    )
    op.create_table(
        "visits",
        _root_id("visits"),
        sa.Column("url", sa.Text, primary_key=True),
        sa.Column("record", sa.LargeBinary, nullable=False),
        sa.Column("visited_at", sa.DateTime(timezone=True)),
    )
