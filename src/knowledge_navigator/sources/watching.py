"""Waiting for files to change."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import watchfiles

from knowledge_navigator.sources.folder import is_passed_over

TICK_SECONDS = 1


def until_changed(paths: Sequence[Path], *, data_folder: Path, stop: threading.Event) -> Iterator[None]:
    """Yields once the watch has begun, and then every second. Ends at the first change.

    Watching afresh after each change also follows a file that its editor saves by replacing it.
    """

    def matters(_: watchfiles.Change, name: str) -> bool:
        changed = Path(name)
        below = (changed.relative_to(path).parts for path in paths if changed.is_relative_to(path))
        is_read = any(not any(map(is_passed_over, names)) for names in below)
        return is_read and not changed.is_relative_to(data_folder)

    changes = watchfiles.watch(
        *paths,
        watch_filter=matters,
        stop_event=stop,
        rust_timeout=TICK_SECONDS * 1000,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    with closing(changes):
        for turn, changed in enumerate(changes):
            if changed and turn:
                return
            yield
