"""Bytes to text."""

from contextlib import suppress


def decode(data: bytes) -> str:
    # Other encodings are valid UTF-8 only by their zero bytes (UTF-16) or escapes (ISO 2022).
    if b"\0" not in data and b"\x1b" not in data:
        with suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig")
    import chardet

    # Without `max_bytes`, only the start of the file would be looked at.
    found = chardet.detect(
        data, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True, max_bytes=len(data)
    )
    return data.decode(found["encoding"] or "utf-8", errors="replace")
