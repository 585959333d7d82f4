"""Text in pictures, by RapidOCR (the `ocr` extra)."""

from importlib.util import find_spec


def available() -> bool:
    return find_spec("rapidocr") is not None
