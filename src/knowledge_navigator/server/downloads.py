"""Files for the caller to save."""

from typing import Any
from urllib.parse import quote

from fastapi import Response


def download(data: bytes, name: str, media_type: str = "application/octet-stream") -> Response:
    """A browser saves it and never shows it, so that a document's HTML or SVG cannot run as our page."""
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return Response(data, media_type=media_type, headers={"Content-Disposition": disposition})


def returns_file(*media_types: str) -> dict[str, Any]:
    """A route's options, for the schema."""
    return {"response_class": Response, "responses": {200: {"content": {each: {} for each in media_types}}}}
