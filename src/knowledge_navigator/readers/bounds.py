"""Refusals at the limits that several readers share."""

from knowledge_navigator.errors import ReadError
from knowledge_navigator.settings.reading import ReadLimits


def check_size(size: int, limits: ReadLimits) -> None:
    if size > limits.max_file_mb * 1_000_000:
        raise ReadError(
            "too_large", f"It is larger than {limits.max_file_mb:,} MB. Split it, or raise `max_file_mb`."
        )


def too_deep(limits: ReadLimits) -> ReadError:
    return ReadError(
        "too_large", f"It nests deeper than {limits.max_nesting} levels. Flatten it, or raise `max_nesting`."
    )
