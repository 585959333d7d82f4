"""PostgreSQL's faults as sentences. None of them holds the password."""

from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from sqlalchemy import exc

from knowledge_navigator.errors import OutageError, StorageError

LOCK_NOT_AVAILABLE = "55P03"
# A lost connection, a shutdown, too many clients, a standby, a timeout, a deadlock.
_PASSING = ("08", "57", "53300", "25006", "25P03", "40")


@contextmanager
def explained(place: str) -> Iterator[None]:
    """Faults of our own SQL pass through."""
    try:
        yield
    except exc.TimeoutError as error:
        raise OutageError(f"Every connection to {place} is in use; try again shortly.") from error
    except (exc.DBAPIError, psycopg.Error) as error:
        cause = error.orig if isinstance(error, exc.DBAPIError) else error
        if isinstance(cause, psycopg.Error) and (fault := _fault(place, cause)):
            raise fault from error
        raise


def busy(place: str) -> OutageError:
    return OutageError(f"Another process is still writing to {place}; try again when it is done.")


def _fault(place: str, error: psycopg.Error) -> StorageError | None:
    code, reason = error.sqlstate or "", _reason(error)
    if not code and isinstance(error, psycopg.OperationalError):  # a failure to connect carries no code
        if any(word in reason for word in ("authentication", "password", "pg_hba", "role ", "permission")):
            return StorageError(
                f"{place} refused the sign-in ({reason}); correct the user and the password in "
                "NAVIGATOR_DATABASE_URL."
            )
        if reason.startswith("database") and reason.endswith("does not exist"):
            return StorageError(
                f"{place} does not exist; make it with `createdb`, or correct NAVIGATOR_DATABASE_URL."
            )
        code = "08"
    if code.startswith(_PASSING):
        return OutageError(
            f"{place} is not available ({reason}); try again shortly, and check that it is running "
            "and that NAVIGATOR_DATABASE_URL names it."
        )
    if code == LOCK_NOT_AVAILABLE:
        return busy(place)
    if code.startswith(("53", "58")):
        return StorageError(
            f"{place} is out of disk or memory ({reason}); give it more, then run the command again, "
            "as nothing stored so far is lost."
        )
    if code == "42501":
        return StorageError(f"{place} denies its user ({reason}); make that user the database's owner.")
    if code == "54000":
        return StorageError(f"{place} cannot hold a value this long ({reason}); shorten it.")
    if code.startswith("XX00") and code != "XX000":
        return StorageError(f"{place} is damaged ({reason}); run `navigator reindex`, or restore a backup.")
    return None


def _reason(error: psycopg.Error) -> str:
    first_line = (error.diag.message_primary or str(error)).strip().partition("\n")[0]
    return first_line.rpartition("failed: ")[2].removeprefix("FATAL:").strip()
