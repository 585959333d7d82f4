"""Connections to the catalog: what both stores promise, and everything particular to SQLite."""

import json
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.exc import DBAPIError

from knowledge_navigator.errors import StorageError

T = TypeVar("T")

WRITER_WAIT_SECONDS = 120
CHECKPOINT_WAIT_SECONDS = 5
MAX_PARAMETERS = 10_000


to_json = partial(json.dumps, ensure_ascii=False, separators=(",", ":"))


class Catalog(ABC):
    engine: Engine
    place: str
    """Where it is, for messages. It holds no secret."""

    @abstractmethod
    def reading(self) -> AbstractContextManager[Connection]:
        """One consistent snapshot. It never waits for a writer."""

    @abstractmethod
    def writing(self, *, wait: float = WRITER_WAIT_SECONDS) -> AbstractContextManager[Connection]:
        """The only writer's transaction, which waits so many seconds at most. It leaves the generation."""

    @abstractmethod
    def altering(self) -> AbstractContextManager[Connection]:
        """A transaction for a migration."""

    @abstractmethod
    def lock(self, name: str, *, wait: bool = True) -> AbstractContextManager[bool]:
        """Excludes all other threads and processes, until the block ends or its process dies.

        It gives False if `wait` is off and another holds it. Names should be few: each may leave a file.
        """

    @abstractmethod
    def restart_ids(self, connection: Connection) -> None:
        """After rows were inserted with their ids, make the ids that tables give out follow those."""

    @abstractmethod
    def drop_old_pages(self) -> bool:
        """Erase what the store can of deleted rows. False if that has to be tried again."""

    def close(self) -> None:
        self.engine.dispose()


class SqliteCatalog(Catalog):
    def __init__(self, path: Path) -> None:
        self.path, self.place = path, str(path.parent)
        self.engine = create_engine(
            URL.create("sqlite", database=str(path)),
            # The driver would begin a transaction only at the first write, so we begin them ourselves.
            connect_args={"isolation_level": None, "timeout": WRITER_WAIT_SECONDS},
            max_overflow=-1,
            hide_parameters=True,
            json_serializer=to_json,
        )
        event.listen(self.engine, "connect", _configure)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with explained(self.path.parent), self.engine.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def writing(self, *, wait: float = WRITER_WAIT_SECONDS) -> Iterator[Connection]:
        with explained(self.path.parent), self.engine.begin() as connection:
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {wait * 1000:.0f}")
            try:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {WRITER_WAIT_SECONDS * 1000}")
            yield connection

    @contextmanager
    def altering(self) -> Iterator[Connection]:
        """In it, replacing a table does not cascade."""
        with explained(self.path.parent), self.engine.begin() as connection:
            connection.detach()
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def lock(self, name: str, *, wait: bool = True) -> Iterator[bool]:
        lock = FileLock(self.path.with_name(f"{quote(name, safe='')}.lock"), thread_local=False)
        with explained(self.path.parent), suppress(Timeout):
            lock.acquire(blocking=wait)
        try:
            yield lock.is_locked
        finally:
            lock.release()

    def back_up(self, target: Path) -> None:
        target.parent.mkdir(exist_ok=True)
        unfinished = target.with_suffix(".partial")
        unfinished.unlink(missing_ok=True)
        with explained(self.path.parent), self.engine.connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(unfinished),))
        unfinished.replace(target)

    def drop_old_pages(self) -> bool:
        """Empty the write-ahead log, which still holds deleted text. False if a long read is in the way."""
        with (
            explained(self.path.parent),
            closing(sqlite3.connect(self.path, timeout=CHECKPOINT_WAIT_SECONDS)) as connection,
        ):
            busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return not busy

    def shrink(self) -> None:
        with explained(self.path.parent), self.engine.connect() as connection:
            connection.exec_driver_sql("VACUUM")

    def restart_ids(self, connection: Connection) -> None:
        """SQLite does so by itself."""


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in ("foreign_keys = ON", "secure_delete = ON", "synchronous = NORMAL"):
        connection.execute(f"PRAGMA {pragma}")


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    """Turn faults of the disk and the database into one sentence. Faults of our own SQL pass through."""
    try:
        yield
    except OSError as error:
        raise disk_fault(folder, error.strerror or str(error)) from error
    except (DBAPIError, sqlite3.Error) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        match getattr(cause, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                raise StorageError(
                    f"The catalog in {folder} is damaged ({cause}); restore a backup, "
                    "or delete that folder and ingest your documents again."
                ) from error
            case sqlite3.SQLITE_BUSY:
                raise StorageError(
                    f"Another process is still writing to the library in {folder}; try again when it is done."
                ) from error
            case (
                sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY
            ):
                raise disk_fault(folder, str(cause)) from error
        raise


def disk_fault(folder: Path, cause: str) -> StorageError:
    return StorageError(
        f"The library in {folder} cannot be written ({cause}); make sure that the disk has free space and "
        "that you may write there, then run the command again, as nothing stored so far is lost."
    )


def batched(items: Iterable[T], size: int = MAX_PARAMETERS) -> Iterator[list[T]]:
    """Lists that are short enough for an IN clause."""
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch
