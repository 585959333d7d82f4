"""Opening a PDF with pdfium, and what it declares about itself."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from knowledge_navigator.errors import ReadError

LOCK = threading.RLock()
"""pdfium keeps global state, so only one thread may be inside it, whatever the document."""

_PLACEHOLDER_TITLE = re.compile(
    r"^(microsoft \w+ - |powerpoint presentation|slide \d|untitled|unknown|no title|(title|document|doc|book"
    r"|presentation|print|layout|none) ?\d*$)|\.(docx?|pdf|xlsx?|pptx?|indd|qx[dp]|dvi|tex|rtf|odt|html?|txt|"
    r"e?ps|fm|p65|pmd|cdr|tiff?|jpe?g|png)$|^\S*[_\\/]\S*$|^[a-z]:\\|^[\W\d]*$|^[\da-f-]{16,}$",
    re.IGNORECASE,
)


@contextmanager
def opened(data: bytes) -> Iterator[pdfium.PdfDocument]:
    """The document, with its form fields filled in. Hold `LOCK` while using it."""
    if not data:
        raise ReadError("empty", "The file is empty. Copy or download it again.")
    with LOCK:
        try:
            document = pdfium.PdfDocument(data)
        except pdfium.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise ReadError(
                    "encrypted", "The PDF needs a password or a certificate. Save a copy without protection."
                ) from error
            raise ReadError(
                "corrupt", "The file is damaged or is not a PDF. Download or export it again."
            ) from error
    try:
        with LOCK:
            if document.get_formtype() == raw.FORMTYPE_XFA_FULL and len(document) == 1:
                # Its one page only asks for another viewer.
                raise ReadError("unsupported", "The PDF is an XFA form. Print it to PDF from Adobe Reader.")
            document.init_forms()
        yield document
    finally:
        with LOCK:
            document.close()


def metadata(document: pdfium.PdfDocument) -> dict[str, str]:
    """The title, unless a program made it up from a file name."""
    found = {}
    title = " ".join(_declared(document, "Title").split())
    if len(title) > 3 and title.isprintable() and not _PLACEHOLDER_TITLE.search(title):
        found["title"] = title
    return found


def page_label(document: pdfium.PdfDocument, index: int) -> str | None:
    try:
        return " ".join(document.get_page_label(index).split()) or None
    except UnicodeDecodeError:
        return None


def _declared(document: pdfium.PdfDocument, key: str) -> str:
    try:
        return str(document.get_metadata_value(key)).strip("\0")
    except UnicodeDecodeError:
        return ""
