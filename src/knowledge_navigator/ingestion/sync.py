"""Making the library match a source: add, replace, follow renames, and remove what is gone."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from knowledge_navigator.domain.blocks import Reading
from knowledge_navigator.domain.principal import Principal
from knowledge_navigator.errors import ReadError
from knowledge_navigator.ingestion.drafting import Drafter, source_of
from knowledge_navigator.ingestion.publisher import Publisher, removed_outcome, standing_outcomes
from knowledge_navigator.ingestion.report import Outcome
from knowledge_navigator.readers.formats import format_of, why_unsupported
from knowledge_navigator.readers.registry import Item
from knowledge_navigator.readers.workers import ReadTask, read_in_workers
from knowledge_navigator.settings.reading import ReadLimits
from knowledge_navigator.sources.protocol import Entry, Listing, Source
from knowledge_navigator.storage.blobs import digest_of
from knowledge_navigator.storage.catalog import batched
from knowledge_navigator.storage.library import Library
from knowledge_navigator.storage.records import EntryState, Problem, Revision, Root, StoredEntry
from knowledge_navigator.storage.roots import list_removals, mark_synced, stored_entries
from knowledge_navigator.storage.writer import remove_entries

Progress = Callable[[str, int, int], None]
"""Takes the stage, the number done and the total."""

MEMBERS_AT_ONCE = 2_000
FEWEST_IN_MASS_REMOVAL = 3
_EXCLUDED = "It matches a pattern given to --exclude. To bring it back, ingest with --exclude '!PATTERN'."
_REMOVED = "It was removed from the library. To bring it back, ingest it by its own path."


@dataclass(frozen=True, slots=True)
class _Fetched:
    entry: Entry
    data: bytes
    digest: str
    moved_from: str | None


class Sync:
    """One run over one part of a root."""

    def __init__(
        self,
        library: Library,
        principal: Principal,
        root: Root,
        part: str,
        drafter: Drafter,
        limits: ReadLimits,
    ) -> None:
        self._library, self._tenant, self._root, self._part = library, principal.tenant, root, part
        self._drafter, self._limits = drafter, limits
        with library.catalog.reading() as connection:
            self._known = stored_entries(connection, root, part)
            self._removals = list_removals(connection, root.id)
        self._publisher = Publisher(library, principal, root, drafter.load_embedder)
        self._gone: dict[str, StoredEntry] = {}
        self._gone_by_digest: dict[str | None, list[str]] = {}
        self._moves: dict[str, str] = {}
        self._failures: dict[str, ReadError] = {}

    def run(self, source: Source, *, allow_mass_removal: bool, progress: Progress | None) -> list[Outcome]:
        listing = source.list({place: each.state.fingerprint for place, each in self._known.items()})
        held = {location for location, member in self._removals if not member}
        entries = [entry for entry in listing.entries if not _is_held(entry.location, held)]
        failures = [failure for failure in listing.failures if not _is_held(failure.location, held)]
        self._find_gone(listing)
        for location, reason, message in failures:
            earlier = self._known[location].state if location in self._known else EntryState(location)
            self._record(replace(earlier, digest=None, problems=(Problem(location, reason, message),)))

        def count() -> None:
            if progress:
                progress("Reading", max(0, len(self._publisher.outcomes) - len(failures)), len(entries))

        pending = entries
        while pending:
            pending = self._read(pending, count)
        count()

        settled = self._publisher.outcomes
        locations = [entry.location for entry in entries] + [failure.location for failure in failures]
        outcomes = [outcome for location in locations for outcome in settled[location]]
        outcomes += self._remove(listing, allow_mass_removal=allow_mass_removal)
        return outcomes + self._left_out(listing, held, {outcome.source for outcome in outcomes})

    def _find_gone(self, listing: Listing) -> None:
        if not listing.is_complete:
            return
        listed = {entry.location for entry in listing.entries}
        unlisted = {failure.location for failure in listing.failures}
        for location, stored in self._known.items():
            if location not in listed and not _lies_in(location, unlisted):
                self._gone[location] = stored
                if stored.documents and not any(each.source == location for each in stored.state.problems):
                    self._gone_by_digest.setdefault(stored.state.digest, []).append(location)

    def _read(self, entries: Sequence[Entry], count: Callable[[], None]) -> list[Entry]:
        """Returns the entries for another round: copies of what was still being read, mostly."""
        waiting: list[Entry] = []

        def tasks() -> Iterator[ReadTask[_Fetched]]:
            started: set[str] = set()
            for entry in entries:
                count()
                if fetched := self._examine(entry):
                    key = self._drafter.key(entry.name, fetched.digest)
                    if key in self._failures:
                        self._settle(fetched, self._failures[key])
                    elif key in started:
                        waiting.append(entry)
                    else:
                        started.add(key)
                        yield ReadTask(fetched, entry.name, fetched.data)

        with closing(read_in_workers(tasks(), self._limits)) as results:
            for fetched, result in results:
                self._settle(fetched, result)
                count()
        self._publisher.flush()
        raced = self._publisher.take_raced()
        return waiting + [entry for entry in entries if entry.location in raced]

    def _examine(self, entry: Entry) -> _Fetched | None:
        """Settle the entry if that needs no reader."""
        stored = self._known.get(entry.location)
        before = stored.state if stored else EntryState(entry.location)
        now = self._state(entry, before.digest, before.problems)
        # With the same bytes, such an entry would give the same documents again.
        is_reusable = before.digest is not None and (before.url, before.recipe) == (now.url, now.recipe)
        if before.problems and entry.location == self._part:  # naming a file that failed tries it again
            is_reusable = False
        if is_reusable and entry.fingerprint and entry.fingerprint == before.fingerprint:
            self._record(now)
            return None
        try:
            if (file_format := format_of(entry.name)) is None:
                raise ReadError("unsupported", why_unsupported(entry.name))
            data = entry.fetch()
        except ReadError as error:
            self._fail(entry, None, error)
            return None
        digest = digest_of(data)
        if is_reusable and digest == before.digest:
            self._record(now)
            return None
        moved_from = None if stored else self._follow_rename(entry, digest)
        if not file_format.is_collection and (draft := self._drafter.copy(entry, file_format, digest)):
            self._publisher.add(Revision(self._state(entry, digest), [draft], moved_from=moved_from))
            return None
        return _Fetched(entry, data, digest, moved_from)

    def _follow_rename(self, entry: Entry, digest: str) -> str | None:
        if entry.location not in self._moves and (candidates := self._gone_by_digest.get(digest)):
            # Among equal files, a moved one keeps its name.
            origin = min(candidates, key=lambda location: not location.endswith(f"/{entry.name}"))
            candidates.remove(origin)
            del self._gone[origin]
            self._moves[entry.location] = origin
        return self._moves.get(entry.location)

    def _settle(self, fetched: _Fetched, result: list[Item] | ReadError) -> None:
        entry = fetched.entry
        if isinstance(result, ReadError):
            self._failures[self._drafter.key(entry.name, fetched.digest)] = result
            if fetched.moved_from:
                self._gone[fetched.moved_from] = self._known[fetched.moved_from]
            self._fail(entry, None if result.reason == "unreadable" else fetched.digest, result)
            return

        items = {
            item.member or "": item for item in result if (entry.location, item.member) not in self._removals
        }
        read = [(item, item.outcome) for item in items.values() if isinstance(item.outcome, Reading)]
        failed = [(item, item.outcome) for item in items.values() if isinstance(item.outcome, ReadError)]
        problems = tuple(
            Problem(source_of(entry, item), error.reason, error.message) for item, error in failed
        )
        stored = self._known.get(entry.location) or self._known.get(fetched.moved_from or "")
        members = {item.member or "" for item, _ in read} if fetched.moved_from else set(items)
        has_others = stored and any(document.member not in members for document in stored.documents)
        slices = list(batched(read, MEMBERS_AT_ONCE)) or [[]]
        for some in slices:
            drafts = [self._drafter.draft(entry, *each, fetched.data, fetched.digest) for each in some]
            if some is slices[-1]:
                state = self._state(entry, fetched.digest, problems)
                revision = Revision(state, drafts, members if has_others else None, fetched.moved_from)
                self._publisher.add(revision, self._known.get(entry.location))
            else:  # without a digest, so that an interrupted run comes back to it
                self._publisher.add(Revision(self._state(entry, None), drafts, None, fetched.moved_from))
                self._publisher.flush()

    def _state(self, entry: Entry, digest: str | None, problems: tuple[Problem, ...] = ()) -> EntryState:
        recipe = self._drafter.recipe(format_of(entry.name), failed=bool(problems))
        return EntryState(
            entry.location, entry.url, entry.restrictions, entry.fingerprint, digest, recipe, problems
        )

    def _fail(self, entry: Entry, digest: str | None, error: ReadError) -> None:
        """With a digest, the same bytes are not tried again."""
        self._record(self._state(entry, digest, (Problem(entry.location, error.reason, error.message),)))

    def _record(self, state: EntryState) -> None:
        """Settle an entry whose documents stay as they are."""
        stored = self._known.get(state.location)
        self._publisher.outcomes[state.location] = standing_outcomes(
            state, stored.documents if stored else []
        )
        if stored is None or stored.state != state:
            self._publisher.add_state(state)

    def _remove(self, listing: Listing, *, allow_mass_removal: bool) -> list[Outcome]:
        excluded = set(listing.excluded)
        doomed = {location for location in self._gone if _lies_in(location, excluded)}
        lost = sum(bool(each.documents) for place, each in self._gone.items() if place not in doomed)
        had = sum(bool(each.documents) for place, each in self._known.items() if place not in doomed)
        is_empty = not (listing.entries or listing.excluded)
        is_suspect = (
            lost > had / 2 and (is_empty or lost >= FEWEST_IN_MASS_REMOVAL) and not allow_mass_removal
        )
        self._publisher.flush()
        with self._library.publishing() as publication:
            removed = remove_entries(publication, self._tenant, doomed if is_suspect else self._gone.keys())
            if listing.is_complete and not is_suspect and self._part == self._root.location:
                mark_synced(publication.connection, self._root.id)
        outcomes = [removed_outcome(document) for document in removed]
        if is_suspect:
            message = (
                f"{lost:,} of its {had:,} files are missing, so none was removed. Mount its drive, "
                "follow a move with `navigator relocate OLD NEW`, or confirm with --allow-mass-removal."
            )
            outcomes.append(Outcome(self._part, "failed", reason="missing", message=message))
        return outcomes

    def _left_out(self, listing: Listing, held: set[str], reported: set[str]) -> list[Outcome]:
        messages = dict.fromkeys(listing.excluded, _EXCLUDED)
        messages |= {each.location: _REMOVED for each in listing.entries if _is_held(each.location, held)}
        return [
            Outcome(location, "skipped", reason="excluded", message=message)
            for location, message in messages.items()
            if location not in reported
        ]


def _with_ancestors(location: str) -> Iterator[str]:
    while location:
        yield location
        location = location.rpartition("/")[0]


def _lies_in(location: str, places: Collection[str]) -> bool:
    return bool(places) and any(place in places for place in _with_ancestors(location))


def _is_held(location: str, held: Collection[str]) -> bool:
    return location in held or (
        bool(held) and any(f"{place}/" in held for place in _with_ancestors(location))
    )
