"""PDF files."""

from knowledge_navigator.domain.blocks import Block, BlockKind, Place, Reading
from knowledge_navigator.errors import ReadError
from knowledge_navigator.readers.pdf.document import LOCK, metadata, opened, page_label
from knowledge_navigator.settings.reading import ReadLimits


def read(data: bytes, name: str, limits: ReadLimits) -> Reading:
    blocks = []
    with opened(data) as document, LOCK:
        for index, page in enumerate(document):
            place = Place(page=index + 1, page_label=page_label(document, index))
            text = page.get_textpage().get_text_range().replace("\ufffe", "")
            for part in text.replace(".\r\n", ".\0").split("\0"):
                if part.strip():
                    blocks.append(Block(BlockKind.PARAGRAPH, " ".join(part.split()), place))
            page.close()
        if not blocks:
            raise ReadError("needs_ocr", "The PDF has no text.")
        return Reading(blocks, metadata(document))
