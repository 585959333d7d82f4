"""The documents that a gap, a verdict or a regression concerns. It is for those who may read them all.

Such a record holds people's words, which may well repeat a document's. It outlives the document, and so
notes whom that was for.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from sqlalchemy import Connection, select

from knowledge_navigator.domain.principal import Principal, Restriction
from knowledge_navigator.storage.catalog import batched
from knowledge_navigator.storage.rows import admitted, decode_restrictions, encode_restrictions
from knowledge_navigator.storage.tables.documents import documents, entries

T = TypeVar("T")
Concerns = dict[str, str]
"""Each document's restrictions as they were, by its id."""
UNKNOWN = 0
"""The id of no document, for those that an erased trace no longer names."""


def concerns_of(connection: Connection, principal: Principal, document_ids: Iterable[int]) -> Concerns:
    """Whom a document that is gone already was for is not known, so the record is then its author's."""
    ids = set(document_ids)
    found = _restrictions_of(connection, ids)
    authors = encode_restrictions([Restriction(users=frozenset([principal.user]))])
    return {str(each): found.get(each, authors) for each in ids}


def permitted(
    connection: Connection, principal: Principal, records: Sequence[T], concerns: Callable[[T], Concerns]
) -> list[T]:
    if principal.is_owner:
        return list(records)
    now = _restrictions_of(connection, {int(each) for record in records for each in concerns(record)})
    return [
        record
        for record in records
        if all(admitted(principal, now.get(int(each), then)) for each, then in concerns(record).items())
    ]


def restrictions_of(connection: Connection, concerns: Concerns, ids: Iterable[int]) -> set[Restriction]:
    """Of some of the documents: as they are, or as they were."""
    chosen = set(ids)
    now = _restrictions_of(connection, chosen)
    texts = (now.get(each) or concerns[str(each)] for each in chosen)
    return {restriction for text in texts for restriction in decode_restrictions(text)}


def hidden_documents(connection: Connection, principal: Principal, ids: Iterable[int]) -> set[int]:
    """Those that still exist and that the principal may not read."""
    found = _restrictions_of(connection, () if principal.is_owner else ids)
    return {each for each, restrictions in found.items() if not admitted(principal, restrictions)}


def _restrictions_of(connection: Connection, ids: Iterable[int]) -> dict[int, str]:
    query = select(documents.c.id, entries.c.restrictions).join(entries)
    rows = (
        row for batch in batched(ids) for row in connection.execute(query.where(documents.c.id.in_(batch)))
    )
    return {row.id: row.restrictions for row in rows}
