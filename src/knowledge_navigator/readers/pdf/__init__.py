"""PDF files. `docs/pdf.md` describes the steps from glyphs to blocks."""

from knowledge_navigator.domain.blocks import Reading
from knowledge_navigator.readers.pdf.assembly import assemble
from knowledge_navigator.readers.pdf.document import LOCK, check_page_count, metadata, opened
from knowledge_navigator.readers.pdf.pages import read_page
from knowledge_navigator.settings.reading import ReadLimits


def read(data: bytes, name: str, limits: ReadLimits) -> Reading:
    with opened(data) as document:
        with LOCK:
            count, declared = len(document), metadata(document)
        check_page_count(count, limits)
        return assemble((read_page(document, index) for index in range(count)), declared)
