"""Bytes to text."""

import chardet


def decode(data: bytes) -> str:
    # Without `max_bytes`, only the start of the file would be looked at.
    found = chardet.detect(
        data, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True, max_bytes=len(data) or 1
    )
    return data.decode(found["encoding"] or "utf-8", errors="replace")
