"""Noticing damage inside the index's files, which would otherwise show only as missing hits."""

import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path

_BLOCK_BYTES = 1 << 20


def checksums_of(folder: Path, names: Iterable[str], known: Mapping[str, int]) -> dict[str, int]:
    """The files are never changed once written, so those that are `known` are not read again.

    One that a writer has just deleted is left out.
    """
    found = {}
    for name in names:
        try:
            found[name] = known[name] if name in known else _checksum(folder / name)
        except FileNotFoundError:
            continue
    return found


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
    return checksum
