"""Writing a library to an archive, while others go on reading and writing it."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import IO, TypeVar

from sqlalchemy import Connection, func, select

from knowledge_navigator.backup.archive import ArchiveWriter, Manifest
from knowledge_navigator.backup.tables import RECORDS_AT_ONCE, carried_tables, count_rows, dump, is_blank
from knowledge_navigator.errors import StorageError, UsageError
from knowledge_navigator.ingestion.sync import Progress
from knowledge_navigator.storage.durable import replacing
from knowledge_navigator.storage.library import Library
from knowledge_navigator.storage.tables.documents import contents
from knowledge_navigator.storage.tables.log import head

T = TypeVar("T")

RECORDS_PER_REPORT = 100

_ORIGINALS = select(contents.c.original).where(contents.c.original.is_not(None)).distinct()


def export(library: Library, path: Path, progress: Progress | None) -> Manifest:
    """The snapshot holds the rows still, and the lock the originals, which lie outside it."""
    try:
        with library.keeping_originals(), replacing(path) as file, library.catalog.reading() as connection:
            counts = count_rows(connection)
            if is_blank(counts):
                raise UsageError(
                    f"The library in {library.catalog.place} holds nothing to export; "
                    "check --library and NAVIGATOR_DATABASE_URL."
                )
            originals = connection.execute(select(func.count()).select_from(_ORIGINALS.subquery()))
            tally = _Tally(progress, sum(counts.values()) + originals.scalar_one())
            digests = connection.scalars(_ORIGINALS.execution_options(yield_per=RECORDS_AT_ONCE))
            try:
                return write(file, connection, map(library.blobs.get, digests), tally)
            except OSError as error:  # the catalog would take it for a fault of the library's own disk
                raise _unwritable(path, error) from error
    except OSError as error:
        raise _unwritable(path, error) from error


def write(
    file: IO[bytes], connection: Connection, originals: Iterable[bytes | None], tally: "_Tally | None" = None
) -> Manifest:
    tally = tally or _Tally(None, 0)
    with closing(ArchiveWriter(file)) as writer:
        for table in carried_tables():
            writer.add_table(table.name, table.c.keys(), tally.counted(dump(connection, table)))
        revisions = connection.execute(select(head.c.revisions)).scalar_one()
        return writer.finish(revisions, tally.counted(originals))


class _Tally:
    def __init__(self, progress: Progress | None, total: int) -> None:
        self._progress, self._total, self._done = progress, total, count()

    def counted(self, records: Iterable[T]) -> Iterator[T]:
        for record in records:
            if self._progress and (done := next(self._done)) % RECORDS_PER_REPORT == 0:
                self._progress("Exporting", done, self._total)
            yield record


def _unwritable(path: Path, error: OSError) -> StorageError:
    return StorageError(
        f"The archive {path} cannot be written ({error.strerror}); make sure that its folder exists, "
        "that you may write there and that the disk has free space."
    )
