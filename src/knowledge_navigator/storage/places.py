"""Folders, files and addresses that are restricted to groups.

An entry's `restrictions` are its source's own together with those of every such place that it lies in.
They are written out in the transaction that changes either, so that reading never looks here.
"""

from collections.abc import Collection, Iterable, Iterator

from sqlalchemy import Connection, delete, insert, select

from knowledge_navigator.domain.principal import Restriction
from knowledge_navigator.storage.rows import encode_restrictions
from knowledge_navigator.storage.scope import is_within
from knowledge_navigator.storage.tables.access import restricted_places


class Places:
    """One tenant's, as they are in this transaction."""

    def __init__(self, connection: Connection, tenant: str) -> None:
        self._connection, self._tenant = connection, tenant
        rows = connection.execute(select(restricted_places).filter_by(tenant=tenant))
        self.groups: dict[str, frozenset[str]] = {row.location: frozenset(row.groups) for row in rows}

    def over(self, location: str) -> frozenset[Restriction]:
        places = (each for each in _upwards(location) if each in self.groups)
        return frozenset(Restriction(groups=self.groups[each]) for each in places)

    def encode(self, location: str, own: Iterable[Restriction], *, moved_from: str | None = None) -> str:
        """An entry's `restrictions`. A file that leaves a place becomes one, lest a rename open it."""
        if moved_from and (lost := self.over(moved_from) - self.over(location)):
            allowed = [each.groups for each in lost]
            allowed += [self.groups[location]] if location in self.groups else []
            self.set(location, frozenset.intersection(*allowed))
        return encode_restrictions({*own, *self.over(location)})

    def set(self, location: str, groups: Collection[str] | None) -> None:
        """None lifts it; with no groups it is for admins alone. It changes no entry."""
        key = {"tenant": self._tenant, "location": location}
        self._connection.execute(delete(restricted_places).filter_by(**key))
        self.groups.pop(location, None)
        if groups is not None:
            self._connection.execute(insert(restricted_places).values(**key, groups=sorted(groups)))
            self.groups[location] = frozenset(groups)

    def follow(self, old: str, new: str) -> None:
        """A folder has moved, with the places in it."""
        for location, groups in list(self.groups.items()):
            if is_within(location, old):
                self.set(location, None)
                self.set(new + location.removeprefix(old), groups)


def _upwards(location: str) -> Iterator[str]:
    while location:
        yield location
        location = location.rpartition("/")[0]
