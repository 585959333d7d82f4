"""Naming documents by the end of their source, or by a folder that they lie in."""

import unicodedata


def path_key(text: str) -> str:
    """Between slashes, so that `in` and `endswith` compare whole names; alike on every system."""
    return f"/{unicodedata.normalize('NFC', text).replace(chr(92), '/').removeprefix('./').strip('/')}/"


def is_within(location: str, folder: str) -> bool:
    """Whether it is that file or folder, or lies in it."""
    return location == folder or location.startswith(folder.rstrip("/") + "/")
