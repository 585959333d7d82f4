"""A stretch of one stored page. A sheet may have a million rows, so the rest is never loaded."""

from typing import NamedTuple

from sqlalchemy import Connection, func, select

from knowledge_navigator.domain.blocks import Place
from knowledge_navigator.domain.documents import Chunk
from knowledge_navigator.storage.rows import chunk_of
from knowledge_navigator.storage.tables.documents import chunks, pages


class Excerpt(NamedTuple):
    place: Place
    start: int
    text: str
    page_length: int
    chunks: list[Chunk]


def page_index_of(connection: Connection, content_id: int, page: int) -> int | None:
    """Blank pages are not stored, so a page's number does not give its index."""
    query = select(pages.c.page_index, pages.c.place).where(pages.c.content_id == content_id)
    found = connection.execute(query.order_by(pages.c.page_index))
    return next((index for index, place in found if Place(*place).page == page), None)


def read_excerpt(connection: Connection, content_id: int, index: int, start: int, end: int) -> Excerpt:
    """The range, widened to the whole of the chunks that it touches."""
    touched = select(chunks).where(
        chunks.c.content_id == content_id,
        chunks.c.page_index == index,
        chunks.c.start < end,
        chunks.c.start + func.length(chunks.c.text) > start,
    )
    found = [chunk_of(row) for row in connection.execute(touched.order_by(chunks.c.id)).mappings()]
    if found:
        start, end = min(start, found[0].start), max(end, found[-1].start + len(found[-1].text))
    query = select(
        pages.c.place, func.substr(pages.c.text, start + 1, max(0, end - start)), func.length(pages.c.text)
    )
    place, text, length = connection.execute(
        query.where(pages.c.content_id == content_id, pages.c.page_index == index)
    ).one()
    return Excerpt(Place(*place), start, text, length, found)
