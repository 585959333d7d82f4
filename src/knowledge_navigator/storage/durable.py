"""Writing a file so that a reader, or the next start after a crash, finds it whole or not at all."""

import os
import secrets
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

_WAITS_FOR_READERS = (0.01, 0.05, 0.2, 0.5, 1.0) if sys.platform == "win32" else ()


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A new file, private to its owner, which takes the path's place once the block has ended well."""
    unfinished = path.with_name(f"{path.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        with open(unfinished, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        replace(unfinished, path)
    finally:
        with suppress(OSError):
            unfinished.unlink(missing_ok=True)
    _sync_folder(path.parent)


def replace(source: Path, target: Path) -> None:
    """Windows refuses while a reader or a virus scanner has the target open, which is seldom for long."""
    for seconds in _WAITS_FOR_READERS:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(seconds)
    source.replace(target)


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows cannot open a folder, and some network drives cannot sync one
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
