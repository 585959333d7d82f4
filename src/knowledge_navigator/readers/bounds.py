"""The limits on reading one file, and the refusals that several readers share."""

from dataclasses import dataclass, fields
from types import SimpleNamespace
from typing import Protocol

from knowledge_navigator.errors import ReadError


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
    return SimpleNamespace(**{each.name: getattr(limits, each.name) for each in fields(Limits)} | changes)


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
