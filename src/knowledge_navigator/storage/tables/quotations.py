"""Records that hold documents' words, and which documents those are."""

from sqlalchemy import JSON, Column, ForeignKey, Table, Text

from knowledge_navigator.storage.tables import Id, metadata

quotations = Table(
    "quotations",
    metadata,
    Column("id", Id, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("body", JSON(none_as_null=True)),
    sqlite_autoincrement=True,
)

quoted_documents = Table(
    "quoted_documents",
    metadata,
    Column("quotation_id", Id, ForeignKey("quotations.id", ondelete="CASCADE"), primary_key=True),
    Column("document_id", Id, ForeignKey("documents.id"), primary_key=True, index=True),
)
