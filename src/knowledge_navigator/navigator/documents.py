"""Adding, inspecting and removing the library's documents."""

import time
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from knowledge_navigator.domain.principal import OWNER, Principal
from knowledge_navigator.ingestion import folders
from knowledge_navigator.ingestion.drafting import Drafter
from knowledge_navigator.ingestion.embedding import embed_missing
from knowledge_navigator.ingestion.report import ImportReport, Outcome
from knowledge_navigator.ingestion.sync import Progress, Sync
from knowledge_navigator.navigator.parts import Parts
from knowledge_navigator.readers.bounds import check_size
from knowledge_navigator.sources.folder import FolderSource, location_of
from knowledge_navigator.sources.protocol import Source
from knowledge_navigator.storage.records import Root


class Documents:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    def ingest(
        self,
        paths: str | Path | Iterable[str | Path],
        *,
        exclude: Sequence[str] = (),
        wait_for_vectors: bool = True,
        allow_mass_removal: bool = False,
        progress: Progress | None = None,
        principal: Principal = OWNER,
    ) -> ImportReport:
        """Synchronise files and folders. Without `wait_for_vectors`, `embed_missing` finishes the job."""
        started = time.perf_counter()
        library, tenant = self._parts.library, principal.tenant
        roots = folders.folder_roots(library, tenant)
        located = {
            folders.locate(path, roots): None
            for path in ([paths] if isinstance(paths, str | Path) else paths)
        }
        for path in located:
            folders.check_known(library, tenant, path)
        report = ImportReport()
        for path in located:
            root = folders.claim(library, tenant, path, exclude)
            source = FolderSource(
                path,
                is_excluded=folders.exclusion_test(root),
                check_size=partial(check_size, limits=self._parts.settings),
                data_folder=self._parts.folder.parent.resolve(),
            )
            report.documents += self._sync(
                root, location_of(path), source, principal, allow_mass_removal, progress
            )
        library.scrub()
        if wait_for_vectors:
            report.embedded = self.embed_missing(progress)
        report.seconds = time.perf_counter() - started
        return report

    def embed_missing(self, progress: Progress | None = None) -> int:
        """Make the vectors that are missing, and return their number."""
        model = self._parts.library.embedder_name
        return embed_missing(self._parts.library, model, self._parts.load_embedder, progress) if model else 0

    def _sync(
        self,
        root: Root,
        part: str,
        source: Source,
        principal: Principal,
        allow_mass_removal: bool,
        progress: Progress | None,
    ) -> list[Outcome]:
        library, settings = self._parts.library, self._parts.settings
        drafter = Drafter(library, principal.tenant, settings, lambda: self._parts.embedder)
        sync = Sync(library, principal, root, part, drafter, settings)
        return sync.run(source, allow_mass_removal=allow_mass_removal, progress=progress)
