"""Folders, files and sources that are restricted to groups.

An entry's `restrictions` are its source's own together with those of every such place that it lies in.
They are written out in the transaction that changes either, so that reading never looks here.
"""

from collections.abc import Collection, Iterable, Iterator

from sqlalchemy import Connection, delete, insert, select

from knowledge_navigator.domain.principal import Restriction
from knowledge_navigator.storage.rows import encode_restrictions
from knowledge_navigator.storage.scope import is_within
from knowledge_navigator.storage.tables.access import restricted_places
from knowledge_navigator.storage.tables.documents import roots


class Places:
    """One tenant's, as they are in this transaction. A place's location has no final slash."""

    def __init__(self, connection: Connection, tenant: str) -> None:
        self._connection, self._tenant = connection, tenant
        rows = connection.execute(select(restricted_places).filter_by(tenant=tenant))
        self.groups: dict[str, frozenset[str]] = {row.location: frozenset(row.groups) for row in rows}
        rows = connection.execute(select(roots.c.id, roots.c.location).filter_by(tenant=tenant))
        self.roots: dict[int | None, str] = {row.id: row.location.rstrip("/") for row in rows}

    def over(self, location: str, root_id: int | None = None) -> frozenset[Restriction]:
        """An entry lies in its root whatever its location: a site's pages may be at another address."""
        places = (*_upwards(location), *_upwards(self.roots.get(root_id, "")))
        return frozenset(Restriction(groups=self.groups[each]) for each in places if each in self.groups)

    def encode(
        self,
        location: str,
        own: Iterable[Restriction],
        *,
        root_id: int | None = None,
        moved_from: str | None = None,
    ) -> str:
        """An entry's `restrictions`. A file that leaves a place becomes one, lest a rename open it."""
        if moved_from and (lost := self.over(moved_from) - self.over(location)):
            allowed = [each.groups for each in lost]
            allowed += [self.groups[location]] if location in self.groups else []
            self.set(location, frozenset.intersection(*allowed))
        return encode_restrictions({*own, *self.over(location, root_id)})

    def set(self, location: str, groups: Collection[str] | None) -> None:
        """None lifts it; with no groups it is for admins alone. It changes no entry."""
        key = {"tenant": self._tenant, "location": location}
        self._connection.execute(delete(restricted_places).filter_by(**key))
        self.groups.pop(location, None)
        if groups is not None:
            self._connection.execute(insert(restricted_places).values(**key, groups=sorted(groups)))
            self.groups[location] = frozenset(groups)

    def follow(self, old: str, new: str) -> None:
        """A folder has moved. It takes the places in it along, and stays as restricted as it was."""
        self.encode(new, (), moved_from=old.rpartition("/")[0])
        for location, groups in list(self.groups.items()):
            if is_within(location, old):
                moved = new + location.removeprefix(old)
                self.set(location, None)
                self.set(moved, groups & self.groups.get(moved, groups))


def _upwards(location: str) -> Iterator[str]:
    while location:
        yield location
        location = location.rpartition("/")[0]
