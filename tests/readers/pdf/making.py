"""PDFs and pictures for the tests, drawn with ReportLab."""

from io import BytesIO

import pypdf
import pypdfium2
from pypdf.generic import DecodedStreamObject, NameObject
from reportlab.lib.utils import ImageReader, simpleSplit
from reportlab.pdfgen.canvas import Canvas

from knowledge_navigator.readers import pdf
from knowledge_navigator.settings.reading import ReadLimits

WIDTH, HEIGHT = 600, 800
PROSE = (
    "The filter sits before the inlet and is cleaned every week by the operator on duty. It catches stones "
    "and leaves that would otherwise damage the impeller, and it is hard to replace once it has been crushed."
)
OTHER_PROSE = (
    "A spare seal is kept in the workshop so that the line can be restarted within the hour. Every change "
    "is written in the log that hangs beside the door, together with the name of whoever made it that day."
)


class Drawing:
    """Pages on which `y` counts from the top."""

    def __init__(self, size=(WIDTH, HEIGHT), **options):
        self.buffer, self.height = BytesIO(), size[1]
        self.canvas = Canvas(self.buffer, pagesize=size, **options)

    def text(self, x, y, text, *, font="Helvetica", size=10, align="left"):
        self.canvas.setFont(font, size)
        draw = {"left": "drawString", "right": "drawRightString", "centre": "drawCentredString"}[align]
        getattr(self.canvas, draw)(x, self.height - y, text)
        return self

    def lines(self, x, y, lines, *, size=10, **style):
        for index, line in enumerate(lines):
            self.text(x, y + 1.2 * size * index, line, size=size, **style)
        return self

    def paragraph(self, x, y, text, *, width=460, size=10):
        return self.lines(x, y, wrapped(text, width, size), size=size)

    def row(self, y, xs, cells, **style):
        for x, cell in zip(xs, cells, strict=True):
            if cell:
                self.text(x, y, cell, **style)
        return self

    def grid(self, xs, ys):
        self.canvas.grid(xs, [self.height - y for y in ys])
        return self

    def picture(self, image):
        self.canvas.drawImage(ImageReader(image), 0, 0, WIDTH, self.height)
        return self

    def turn_page(self):
        self.canvas.showPage()
        return self

    def data(self):
        self.canvas.save()
        return self.buffer.getvalue()


def wrapped(text, width, size=10):
    return simpleSplit(text, "Helvetica", size, width)


def read(source, **limits):
    return pdf.read(source.data() if isinstance(source, Drawing) else source, "a.pdf", ReadLimits(**limits))


def texts(source, *, page=None):
    return [block.text for block in read(source).blocks if page in (None, block.place.page)]


def outline(reading):
    return [(block.kind.value, block.text) for block in reading.blocks]


def edited(data, edit):
    writer, buffer = pypdf.PdfWriter(clone_from=BytesIO(data)), BytesIO()
    edit(writer)
    writer.write(buffer)
    return buffer.getvalue()


def with_font_map(data, letters, *, font="/Helvetica"):
    """The same glyphs, declared to mean other text: scripts and broken maps without a font file."""
    pairs = "".join(
        f"1 beginbfchar <{ord(code):02x}> <{text.encode('utf-16-be').hex()}> endbfchar\n"
        for code, text in letters.items()
    )
    stream = DecodedStreamObject()
    stream.set_data(f"begincmap 1 begincodespacerange <00> <ff> endcodespacerange\n{pairs}endcmap".encode())

    def edit(writer):
        for entry in writer.pages[0]["/Resources"]["/Font"].values():
            if entry["/BaseFont"] == font:
                entry.get_object()[NameObject("/ToUnicode")] = writer._add_object(stream)

    return edited(data, edit)


def photograph(drawing, *, scale=2):
    with pypdfium2.PdfDocument(drawing.data()) as document:
        return document[0].render(scale=scale).to_pil().convert("RGB")
