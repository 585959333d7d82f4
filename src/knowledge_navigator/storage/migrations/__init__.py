"""Bringing a catalog to this release's schema.

A revision is a file `versions/ID_subject.py`. The catalog lists the ids that it has, so that opening a
current library compares two sets of names and never imports Alembic.
"""

import threading
from collections.abc import Callable
from pathlib import Path

from sqlalchemy import Connection, inspect, select, update

from knowledge_navigator.errors import StorageError
from knowledge_navigator.storage.catalog import Catalog
from knowledge_navigator.storage.tables.log import head

SCRIPTS = Path(__file__).parent

_alembic_lock = threading.Lock()  # Alembic keeps its context in module globals


def upgrade(catalog: Catalog, back_up: Callable[[str], None] | None = None) -> None:
    """Migrate an older catalog in one transaction. A newer one is refused untouched.

    `back_up` is first called with the last revision of a catalog that has any.
    """
    known = _known()
    if applied(catalog) == known:
        return
    with catalog.lock("migration"), _alembic_lock:
        held = applied(catalog)
        if held == known:
            return
        if held and back_up:
            back_up(max(held))

        from alembic import command
        from alembic.config import Config

        with catalog.altering() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
            command.upgrade(config, "heads")
            connection.execute(update(head).values(revisions=sorted(known)))


def _known() -> set[str]:
    return {script.name.partition("_")[0] for script in (SCRIPTS / "versions").glob("[0-9]*.py")}


def has_library(connection: Connection) -> bool:
    """Another program's table may have the same name as ours."""
    found = inspect(connection).get_multi_columns(filter_names=[head.name])
    return any(column["name"] == head.c.revisions.name for columns in found.values() for column in columns)


def applied(catalog: Catalog) -> set[str]:
    """The catalog's revisions, none if it is empty. One that this release does not know is refused."""
    with catalog.reading() as connection:
        if not has_library(connection):
            return set()
        held = set(connection.execute(select(head.c.revisions)).scalar_one())
    if held - _known():
        raise StorageError(
            f"The library in {catalog.place} was written by a newer release and was left untouched; "
            "upgrade knowledge-navigator to open it."
        )
    return held
