"""Bytes to text."""

from contextlib import suppress

_STRAY_ZEROS = 0.04  # as fixed-width exports leave; UTF-16 has more


def decode(data: bytes) -> str:
    # Guessing is slow, and only UTF-16 and ISO 2022, with its escapes, can be mistaken for valid UTF-8.
    if data.count(0) <= _STRAY_ZEROS * len(data) and b"\x1b" not in data:
        with suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig")
    import chardet

    # Without `max_bytes`, only the start of the file would be looked at.
    found = chardet.detect(
        data, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True, max_bytes=len(data)
    )
    return data.decode(found["encoding"] or "utf-8", errors="replace")
