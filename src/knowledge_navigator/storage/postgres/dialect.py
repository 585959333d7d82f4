"""PostgreSQL made to treat text and integers as SQLite does, so that the catalog's SQL is written once."""

from collections.abc import Callable
from typing import Any, ClassVar

from sqlalchemy import Column, Dialect, Integer, String
from sqlalchemy.dialects import registry
from sqlalchemy.dialects.postgresql.base import PGTypeCompiler
from sqlalchemy.dialects.postgresql.psycopg import PGCompiler_psycopg, PGDialect_psycopg

URL = "postgresql+knowledge_navigator://"


def without_nul(text: str) -> str:
    """PostgreSQL's text cannot hold NUL. One character takes its place, which keeps every offset."""
    return text.replace("\0", "\ufffd")


class _Text(String):
    render_bind_cast = True

    def bind_processor(self, dialect: Dialect) -> Callable[[Any], Any]:
        return lambda value: without_nul(value) if isinstance(value, str) else value


class _Types(PGTypeCompiler):
    def visit_integer(self, type_: Any, **options: Any) -> str:
        return "BIGINT"

    def visit_text(self, type_: Any, **options: Any) -> str:
        """Columns sort by code point, whatever the database's language."""
        return 'TEXT COLLATE "C"' if isinstance(options.get("type_expression"), Column) else "TEXT"


class _Statements(PGCompiler_psycopg):
    def render_bind_cast(self, type_: Any, dbapi_type: Any, sqltext: str) -> Any:
        """The driver finds a type for any integer, so one that is too large merely matches nothing."""
        if isinstance(dbapi_type, Integer):
            return sqltext
        return super().render_bind_cast(type_, dbapi_type, sqltext)  # type: ignore[no-untyped-call]


class CatalogDialect(PGDialect_psycopg):
    supports_statement_cache = True
    statement_compiler = _Statements
    type_compiler_cls = _Types
    colspecs: ClassVar[Any] = {**PGDialect_psycopg.colspecs, String: _Text}  # type: ignore[misc]


registry.register("postgresql.knowledge_navigator", __name__, CatalogDialect.__name__)
