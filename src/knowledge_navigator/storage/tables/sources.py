"""How each source's last run went, and what a crawl remembers of the addresses that it visited."""

from sqlalchemy import JSON, Boolean, Column, DateTime, ForeignKey, LargeBinary, Table, Text

from knowledge_navigator.storage.tables import Id, metadata

last_runs = Table(
    "last_runs",
    metadata,
    Column("root_id", Id, ForeignKey("roots.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    Column("tried_at", DateTime(timezone=True), nullable=False),
    Column("is_finished", Boolean, nullable=False),
    Column("problems", JSON, nullable=False),
)

visits = Table(
    "visits",
    metadata,
    Column("root_id", Id, ForeignKey("roots.id", ondelete="CASCADE"), primary_key=True),
    Column("url", Text, primary_key=True),
    # Packed JSON, since every page of a site repeats the links of its menu.
    Column("record", LargeBinary, nullable=False),
    # Null once the crawl that made the visit has ended.
    Column("visited_at", DateTime(timezone=True)),
)
