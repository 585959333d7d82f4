"""The limits on reading one file, and the refusals that several readers share."""

from dataclasses import dataclass, fields
from types import SimpleNamespace
from typing import Protocol, cast

from knowledge_navigator.errors import ReadError

MAX_REPEATED_CHARACTERS = 50_000_000
LONGEST_JOINED = 50_000
"""A block of this many characters takes no further line, since each would copy all of it."""


@dataclass(frozen=True)  # which makes the members read-only, as the settings' are
class Limits(Protocol):
    """What readers use of the settings, whose import would take most of a worker's start."""

    max_file_mb: int
    max_pages: int
    max_rows: int
    max_cells: int
    max_megapixels: int
    max_nesting: int
    max_archive_depth: int
    max_archive_members: int
    max_unpacked_mb: int
    read_timeout: float
    read_memory_mb: int


def plain_limits(limits: Limits, **changes: int) -> Limits:
    """A copy without the other settings, whose keys a parser has no use for."""
    values = {each.name: getattr(limits, each.name) for each in fields(Limits)}
    return cast(Limits, SimpleNamespace(**values | changes))


def check_size(size: int, limits: Limits) -> None:
    if size > limits.max_file_mb * 1_000_000:
        raise ReadError(
            "too_large", f"It is larger than {limits.max_file_mb:,} MB. Split it, or raise `max_file_mb`."
        )


def check_count(count: int, limit: int, things: str, setting: str) -> None:
    if count > limit:
        raise ReadError("too_large", f"It has over {limit:,} {things}. Split it, or raise `{setting}`.")


def too_deep(limits: Limits) -> ReadError:
    return ReadError(
        "too_large", f"It nests deeper than {limits.max_nesting} levels. Flatten it, or raise `max_nesting`."
    )


def out_of_memory() -> ReadError:
    return ReadError("too_large", "The machine has too little memory to read it. Split it.")


class Allowance:
    """Counts rows and cells as they are read, so that a refusal comes before the work."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._rows = self._cells = self._repeated = 0

    def spend(self, *, rows: int = 0, cells: int = 0, repeated: int = 0) -> None:
        """`repeated` counts the characters that merged cells add by standing in each row or column."""
        self._rows += rows
        self._cells += cells
        self._repeated += repeated
        check_count(self._rows, self._limits.max_rows, "rows", "max_rows")
        check_count(self._cells, self._limits.max_cells, "cells", "max_cells")
        if self._repeated > MAX_REPEATED_CHARACTERS:
            raise ReadError(
                "too_large",
                f"Its merged cells repeat over {MAX_REPEATED_CHARACTERS:,} characters. Unmerge them.",
            )
