"""Alembic runs this file to apply the revisions, inside the transaction that `upgrade` has opened."""

from alembic import context

from knowledge_navigator.storage.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
