"""Questions a day, counted in the row of a key or of a tenant's guests. A day begins at midnight UTC."""

from datetime import UTC, datetime, time, timedelta

from sqlalchemy import ColumnElement, Connection, RowMapping, Table, case, update

from knowledge_navigator.errors import UsageError

MAX_QUOTA = 1_000_000_000


def check_quota(quota: int | None) -> int | None:
    if quota is not None and not 1 <= quota <= MAX_QUOTA:
        raise UsageError(f"A quota is a number of questions a day, from 1 to {MAX_QUOTA:,}.")
    return quota


def spend(connection: Connection, table: Table, row: ColumnElement[bool]) -> bool:
    """Count one question, unless today's are used up."""
    used = case((table.c.used_on == _today(), table.c.used), else_=0)
    statement = update(table).where(row, table.c.quota.is_(None) | (used < table.c.quota))
    return bool(connection.execute(statement.values(used=used + 1, used_on=_today())).rowcount)


def used_today(row: RowMapping) -> int:
    return int(row["used"]) if row["used_on"] == _today() else 0


def seconds_until_tomorrow() -> float:
    now = datetime.now(UTC)
    return (datetime.combine(now.date() + timedelta(days=1), time(), UTC) - now).total_seconds()


def _today() -> str:
    return datetime.now(UTC).date().isoformat()
