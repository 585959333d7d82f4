"""The index's files, none of which changes once it is written."""

import os
import shutil
import zlib
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

_BLOCK_BYTES = 1 << 20


def checksums_of(folder: Path, names: Iterable[str], known: Mapping[str, int]) -> dict[str, int]:
    """Damage would otherwise show only as missing hits. Files that are `known` are not read again.

    One that a writer has just deleted is left out.
    """
    found = {}
    for name in names:
        with suppress(FileNotFoundError):
            found[name] = known[name] if name in known else _checksum(folder / name)
    return found


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
    return checksum


def link_or_copy(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError:  # FAT and some network drives have no links
        shutil.copyfile(source, target)


def sweep(folder: Path, keep: Container[str]) -> bool:
    """Delete all else. False if something stays, as on Windows a file that is still mapped does."""
    is_clean = True
    for name in os.listdir(folder):  # noqa: PTH208 - thousands of names, at every commit
        if name not in keep:
            path = folder / name
            try:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            except OSError:
                is_clean = False
    return is_clean
