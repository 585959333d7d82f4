import socket
import string
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from knowledge_navigator.errors import ReadError
from knowledge_navigator.readers import image, ocr
from knowledge_navigator.readers.pdf import view
from knowledge_navigator.settings.reading import ReadLimits
from tests.readers.pdf.making import PROSE, Drawing, outline, photograph, read, with_font_map

NOTE = "Close the valve before you open the pump, and write the time in the log."
SMALL = (300, 200)


def note():
    return Drawing(SMALL).paragraph(20, 80, NOTE, width=250, size=12)


def saved(picture, kind="PNG", **options):
    buffer = BytesIO()
    picture.save(buffer, kind, **options)
    return buffer.getvalue()


def read_picture(data, **limits):
    return image.read(data, "scan", ReadLimits(**limits))


def refusal(data, **limits):
    with pytest.raises(ReadError) as raised:
        read_picture(data, **limits)
    return raised.value


@pytest.fixture
def small_pages(monkeypatch):
    """The test pages are a third of A4, and need no more pixels."""
    monkeypatch.setattr(ocr, "LONG_SIDE", 1_000)


@pytest.mark.usefixtures("with_ocr", "small_pages")
class TestWithOcr:
    def test_it_starts_without_the_network(self, monkeypatch):
        monkeypatch.setattr(socket, "getaddrinfo", lambda *_: pytest.fail("OCR looked up a host"))
        ocr._engine.cache_clear()
        assert outline(read_picture(saved(photograph(note()), "JPEG"))) == [("paragraph", NOTE)]

    def test_a_scanned_page_among_others_is_read_and_can_be_highlighted(self):
        file = (
            Drawing((600, 400))
            .paragraph(70, 200, PROSE)
            .turn_page()
            .picture(photograph(note(), scale=3))
            .data()
        )
        reading = read(file)
        assert [(block.place.page, block.text) for block in reading.blocks] == [(1, PROSE), (2, NOTE)]
        assert not reading.unread
        [box] = view.boxes(file, 2, NOTE, 10, 15)
        assert (box.left, box.width, box.top + box.height) == pytest.approx((0.246, 0.095, 0.41), abs=0.025)

    def test_a_page_with_a_broken_font_map_is_read_from_its_picture(self):
        garbled = with_font_map(
            note().data(), {char: chr(0xE000 + ord(char)) for char in string.ascii_letters}
        )
        assert outline(read(garbled)) == [("paragraph", NOTE)]

    @pytest.mark.parametrize("degrees", [3, 180, 270])
    def test_a_skewed_or_turned_scan_is_read(self, degrees):
        picture = photograph(note()).rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
        assert outline(read_picture(saved(picture))) == [("paragraph", NOTE)]

    def test_each_page_of_a_tiff_has_its_number(self):
        blank = Image.new("I;16", (600, 400), 60_000)
        deep = Image.fromarray(np.asarray(photograph(note()).convert("L")).astype(np.uint16) * 200 + 5_000)
        reading = read_picture(saved(blank, "TIFF", save_all=True, append_images=[deep]))
        assert [(block.place.page, block.text) for block in reading.blocks] == [(2, NOTE)]
        assert reading.warnings == ["No text on page 1."]

    def test_a_ruled_table_on_a_transparent_ground_has_its_rows(self):
        page = Drawing(SMALL).grid([20, 100, 280], [40, 64, 104, 128]).row(56, [26, 106], ["Code", "Remedy"])
        page.text(26, 80, "E101").lines(106, 80, ["Clean the filter.", "Open the valve."])
        ink = (
            photograph(page.row(120, [26, 106], ["E102", "Wait"]))
            .convert("L")
            .point(lambda value: 255 - value)
        )
        picture = Image.merge("LA", [Image.new("L", ink.size), ink])
        assert [text for _, text in outline(read_picture(saved(picture)))] == [
            "Code | Remedy",
            "E101 | Clean the filter. Open the valve.",
            "E102 | Wait",
        ]

    def test_a_picture_without_text_is_empty(self):
        assert refusal(saved(Image.new("RGB", (200, 200), "white"))).reason == "empty"

    def test_a_picture_cut_short_is_corrupt(self):
        assert refusal(saved(photograph(note()))[:900]).reason == "corrupt"


@pytest.mark.usefixtures("without_ocr")
class TestWithoutOcr:
    def test_a_picture_names_the_command_that_installs_it(self):
        error = refusal(saved(Image.new("L", (20, 20))))
        assert error.reason == "needs_ocr"
        assert 'pip install ".[ocr]"' in error.message

    @pytest.mark.parametrize(("data", "reason"), [(b"\x89PNG", "corrupt"), (b"not a picture", "corrupt")])
    def test_what_is_no_picture_is_refused(self, data, reason):
        assert refusal(data).reason == reason

    def test_too_many_pixels_or_pages_are_refused(self):
        page = Image.new("1", (1_100, 1_000))
        assert refusal(saved(page), max_megapixels=1).reason == "too_large"
        assert (
            refusal(saved(page, "TIFF", save_all=True, append_images=[page]), max_pages=1).reason
            == "too_large"
        )
