"""Making the library match a source: add, replace, follow renames, and remove what is gone."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from knowledge_navigator.domain.blocks import Reading
from knowledge_navigator.domain.principal import Principal
from knowledge_navigator.errors import ReadError
from knowledge_navigator.ingestion.drafting import Drafter, source_of
from knowledge_navigator.ingestion.folders import FOLDER
from knowledge_navigator.ingestion.publisher import Publisher, removed_outcome, standing_outcomes
from knowledge_navigator.ingestion.report import Outcome, outcome_of
from knowledge_navigator.readers.formats import format_of, why_unsupported
from knowledge_navigator.readers.registry import Item
from knowledge_navigator.readers.workers import ReadTask, read_in_workers
from knowledge_navigator.settings.reading import ReadLimits
from knowledge_navigator.sources.protocol import Entry, Listing, Source, SourceError
from knowledge_navigator.storage.blobs import digest_of
from knowledge_navigator.storage.catalog import batched
from knowledge_navigator.storage.library import Library
from knowledge_navigator.storage.records import EntryState, Problem, Revision, Root, StoredEntry
from knowledge_navigator.storage.roots import list_removals, mark_synced, stored_entries
from knowledge_navigator.storage.runs import save_run
from knowledge_navigator.storage.writer import remove_entries

Progress = Callable[[str, int, int], None]
"""Takes the stage, the number done and the total."""

MEMBERS_AT_ONCE = 2_000
FEWEST_IN_MASS_REMOVAL = 3
_EXCLUDED = "It matches a pattern given to --exclude. To bring it back, ingest with --exclude '!PATTERN'."
_REMOVED = "It was removed from the library. To bring it back, ingest it by its own path."
_MISSING_FILES = (
    "{lost:,} of its {had:,} files are missing, so none was removed. Mount its drive, "
    "follow a move with `navigator relocate OLD NEW`, or confirm with --allow-mass-removal."
)
_MISSING_PAGES = (
    "{lost:,} of its {had:,} pages are missing, so none was removed. Check that they can still be opened, "
    "or confirm with --allow-mass-removal."
)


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
        self._held = {location for location, member in self._removals if not member}
        self._listed: dict[str, None] = {}
        self._unlisted: set[str] = set()
        self._due = self._failed = 0
        self._gone: dict[str, StoredEntry] = {}
        self._gone_by_digest: dict[str | None, list[str]] = {}
        self._moves: dict[str, str] = {}
        self._failures: dict[str, ReadError] = {}

    def run(self, source: Source, *, allow_mass_removal: bool, progress: Progress | None) -> list[Outcome]:
        listing = source.list({place: each.state.fingerprint for place, each in self._known.items()})
        outcomes = self._take(listing, progress)
        while listing.next_part:
            listing = listing.next_part()
            outcomes += self._take(listing, progress)
        removed, faults = self._conclude(listing, allow_mass_removal=allow_mass_removal)
        failed = {outcome.source for outcome in outcomes if outcome.status == "failed"}
        outcomes += removed + [outcome_of(*fault) for fault in faults if fault.source not in failed]
        return outcomes + self._left_out(listing, {outcome.source for outcome in outcomes})

    def _take(self, listing: Listing, progress: Progress | None) -> list[Outcome]:
        """Publish one part of the listing."""
        self._listed.update(dict.fromkeys(entry.location for entry in listing.entries))
        self._unlisted.update(failure.location for failure in listing.failures)
        if listing.is_complete and not listing.next_part:
            self._find_gone()
        entries = [entry for entry in listing.entries if not _is_held(entry.location, self._held)]
        failures = [failure for failure in listing.failures if not _is_held(failure.location, self._held)]
        for location, reason, message in failures:
            earlier = self._known[location].state if location in self._known else EntryState(location)
            self._record(replace(earlier, digest=None, problems=(Problem(location, reason, message),)))
        settled = self._publisher.outcomes
        self._due += len(entries)
        self._failed += len(failures)

        def count() -> None:
            if progress:
                progress("Reading", max(0, len(settled) - self._failed), self._due)

        pending = entries
        while pending:
            pending = self._read(pending, count)
        count()
        locations = [entry.location for entry in entries] + [failure.location for failure in failures]
        return [outcome for location in locations for outcome in settled[location]]

    def _find_gone(self) -> None:
        for location, stored in self._known.items():
            if location not in self._listed and not _lies_in(location, self._unlisted):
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
        except (ReadError, SourceError) as error:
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

    def _fail(self, entry: Entry, digest: str | None, error: ReadError | SourceError) -> None:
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

    def _conclude(self, listing: Listing, *, allow_mass_removal: bool) -> tuple[list[Outcome], list[Problem]]:
        """Remove what is gone and note the run. Returns what was removed, and the source's own faults."""
        excluded = set(listing.excluded)
        doomed = {location for location in self._gone if _lies_in(location, excluded)}
        lost = sum(bool(each.documents) for place, each in self._gone.items() if place not in doomed)
        had = sum(bool(each.documents) for place, each in self._known.items() if place not in doomed)
        is_empty = not (self._listed or listing.excluded)
        is_suspect = (
            lost > had / 2 and (is_empty or lost >= FEWEST_IN_MASS_REMOVAL) and not allow_mass_removal
        )
        faults = [Problem(*fault) for fault in listing.faults]
        if is_suspect:
            message = _MISSING_FILES if self._root.kind == FOLDER else _MISSING_PAGES
            faults.append(Problem(self._part, "missing", message.format(lost=lost, had=had)))
        self._publisher.flush()
        with self._library.publishing() as publication:
            removed = remove_entries(publication, self._tenant, doomed if is_suspect else self._gone.keys())
            if self._part == self._root.location and (listing.is_complete or faults):
                save_run(publication.connection, self._root.id, is_finished=True, problems=faults)
                if listing.is_complete and not is_suspect:
                    mark_synced(publication.connection, self._root.id)
        return [removed_outcome(document) for document in removed], faults

    def _left_out(self, listing: Listing, reported: set[str]) -> list[Outcome]:
        messages = dict.fromkeys(listing.excluded, _EXCLUDED) | dict(listing.declined)
        messages |= {location: _REMOVED for location in self._listed if _is_held(location, self._held)}
        return [
            outcome_of(location, "excluded", message)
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
