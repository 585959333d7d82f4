"""One data folder: the catalog, the originals and the index."""

import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import delete, select

from knowledge_navigator.domain.corpus import Corpus
from knowledge_navigator.domain.principal import Principal
from knowledge_navigator.storage import migrations
from knowledge_navigator.storage.blobs import Blobs
from knowledge_navigator.storage.catalog import Catalog, explained
from knowledge_navigator.storage.embeddings import set_embedder
from knowledge_navigator.storage.index.follower import Index
from knowledge_navigator.storage.log import ChangeKind, Head, Publication, changes_after, read_head
from knowledge_navigator.storage.roots import delete_root, list_roots
from knowledge_navigator.storage.selection import Shelf
from knowledge_navigator.storage.tables import all_tables
from knowledge_navigator.storage.tables.documents import contents
from knowledge_navigator.storage.view import View

CATALOG_FILE = "catalog.sqlite"
BACKUPS = "backups"


class Library:
    """Safe to share between threads, and with other processes that open the same folder."""

    def __init__(self, folder: Path, catalog: Catalog) -> None:
        self.folder = folder
        self.catalog = catalog
        self.blobs = Blobs(folder / "originals")
        self.index = Index(catalog, folder / "index")
        self._shelf: Shelf | None = None
        self._shelf_lock = threading.Lock()

    @classmethod
    def open(cls, folder: Path) -> "Library":
        """Creates a library that does not exist, and migrates an older one."""
        catalog = Catalog(folder / CATALOG_FILE)
        try:
            with explained(folder):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                migrations.upgrade(catalog, folder / BACKUPS)
        except BaseException:
            catalog.close()
            raise
        return cls(folder, catalog)

    @property
    def head(self) -> Head:
        with self.catalog.reading() as connection:
            return read_head(connection)

    @property
    def generation(self) -> int:
        return self.head.generation

    @property
    def embedder_name(self) -> str | None:
        """None until the first document is stored."""
        return self.head.embedder

    def view(self, principal: Principal, *, sources: Sequence[str] = (), root: Path | None = None) -> Corpus:
        """Limited to documents whose source ends with, or lies in a folder named by, one of `sources`."""
        with self._shelf_lock, self.catalog.reading() as connection:
            head = read_head(connection)
            if self._shelf is None or self._shelf.generation != head.documents_generation:
                self._shelf = Shelf(connection, head.documents_generation)
            shelf = self._shelf
        selection = shelf.select(principal, sources, root.expanduser().resolve().as_posix() if root else None)
        return View(self.catalog, self.index, head, principal, selection)

    @contextmanager
    def publishing(self) -> Iterator[Publication]:
        """One transaction that appends to the change log. The index then follows it."""
        with self.catalog.writing() as connection:
            publication = Publication(connection)
            before = publication.head.generation
            yield publication
            publication.finish()
        if publication.head.generation != before:
            self.index.catch_up()

    def scrub(self) -> None:
        """Erase from every file what the catalog has deleted. After a crash, the next call finishes it."""
        snapshot = self.index.catch_up()
        with self.catalog.reading() as connection:
            kinds = {change.kind for change in changes_after(connection, snapshot.state.scrubbed)}
        if not kinds & {ChangeKind.DOCUMENTS_REMOVED, ChangeKind.CHUNKS_DROPPED}:
            return
        with self.catalog.writing() as connection:
            self.blobs.sweep(keep=set(connection.scalars(select(contents.c.original))))
        is_clean = self.catalog.drop_old_pages()
        self.index.scrub(
            through=snapshot.state.position if is_clean else snapshot.state.scrubbed,
            thorough=ChangeKind.DOCUMENTS_REMOVED in kinds,
        )

    def reset(self, tenant: str) -> None:
        """Delete the tenant's documents and every other record of theirs, and the backups."""
        with self.publishing() as publication:
            connection = publication.connection
            for root in list_roots(connection, tenant):
                delete_root(publication, tenant, root.id)
            for table in reversed(all_tables().sorted_tables):
                if "tenant" in table.c:
                    connection.execute(delete(table).where(table.c.tenant == tenant))
            if connection.scalar(select(contents.c.id).limit(1)) is None:
                set_embedder(publication, None)
            publication.log(ChangeKind.DOCUMENTS_REMOVED)
        shutil.rmtree(self.folder / BACKUPS, ignore_errors=True)
        self.catalog.shrink()
        self.scrub()

    def close(self) -> None:
        self.index.close()
        self.catalog.close()
