"""What only a library in PostgreSQL has: its originals, its index's position, and keys for long names."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

# A B-tree refuses a key of more than 2,704 bytes, which a path or an address can be.
_LONG_KEYS = {
    "roots": ("uq_roots_tenant_location", "tenant, md5(location)"),
    "entries": ("uq_entries_tenant_location", "tenant, md5(location)"),
    "documents": ("uq_documents_entry_id_member", "entry_id, md5(member)"),
    "removals": ("pk_removals", "root_id, md5(location), md5(member)"),
    "visits": ("pk_visits", "root_id, md5(url)"),
}


def upgrade() -> None:
    if op.get_bind().dialect.name != "postgresql":
        return
    op.create_table(
        "originals", sa.Column("digest", sa.Text, primary_key=True), sa.Column("data", sa.LargeBinary)
    )
    op.create_table("search_state", sa.Column("state", sa.JSON))
    op.execute("INSERT INTO search_state VALUES (NULL)")
    for table, (name, key) in _LONG_KEYS.items():
        op.drop_constraint(name, table)
        op.execute(f"CREATE UNIQUE INDEX {name} ON {table} ({key})")
    op.create_index("ix_entries_location", "entries", ["location"], postgresql_using="hash")
    op.create_index("ix_visits_url", "visits", ["url"], postgresql_using="hash")
