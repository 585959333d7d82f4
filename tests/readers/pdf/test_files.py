import contextlib
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pypdf.generic import ArrayObject, BooleanObject, DictionaryObject, NameObject
from reportlab.lib.pdfencrypt import StandardEncryption

from knowledge_navigator.errors import ReadError
from tests.readers.pdf.making import (
    OTHER_PROSE,
    PROSE,
    Drawing,
    edited,
    read,
    texts,
    with_font_map,
    wrapped,
)

pytestmark = pytest.mark.usefixtures("without_ocr")

GREY = Image.new("RGB", (60, 80), "grey")
SAMPLE = Drawing(pageCompression=0).paragraph(70, 200, PROSE).grid([70, 150, 230], [300, 320, 340]).data()


def refusal(source, **limits):
    with pytest.raises(ReadError) as raised:
        read(source, **limits)
    return raised.value


def test_a_password_is_reported():
    assert refusal(Drawing(encrypt="secret").text(70, 200, "Text")).reason == "encrypted"


def test_a_protected_file_that_opens_without_a_password_is_read():
    protection = StandardEncryption("", ownerPassword="secret", canCopy=0, canPrint=0)
    assert texts(Drawing(encrypt=protection).paragraph(70, 200, PROSE)) == [PROSE]


@pytest.mark.parametrize(
    ("data", "reason"),
    [(b"", "empty"), (b"<html>Not found</html>", "corrupt"), (SAMPLE[:300], "corrupt")],
    ids=["no bytes", "another format", "cut short"],
)
def test_what_is_no_pdf_is_refused(data, reason):
    assert refusal(data).reason == reason


def test_blank_pages_only_are_empty():
    assert refusal(Drawing().turn_page().turn_page()).reason == "empty"


def test_too_many_pages_are_refused_with_the_setting():
    error = refusal(Drawing().turn_page().turn_page().turn_page(), max_pages=2)
    assert error.reason == "too_large"
    assert "max_pages" in error.message


def test_a_blank_page_is_named_and_shifts_no_numbers():
    reading = read(
        Drawing().paragraph(70, 200, PROSE).turn_page().turn_page().paragraph(70, 200, OTHER_PROSE)
    )
    assert [block.place.page for block in reading.blocks] == [1, 3]
    assert (reading.warnings, reading.unread) == (["No text on page 2."], [])


def test_a_scan_needs_ocr_even_with_a_number_stamped_on_it():
    error = refusal(Drawing().picture(GREY).text(290, 780, "7"))
    assert error.reason == "needs_ocr"
    assert 'pip install ".[ocr]"' in error.message


def test_scanned_pages_among_others_are_named_as_unread():
    reading = read(Drawing().paragraph(70, 200, PROSE).turn_page().picture(GREY).turn_page().picture(GREY))
    assert reading.unread == ["pages 2-3"]
    assert 'pip install ".[ocr]"' in reading.warnings[0]


def test_text_over_a_background_picture_is_no_scan():
    assert read(Drawing().picture(GREY).paragraph(70, 200, PROSE)).unread == []


@pytest.mark.parametrize(
    "garble",
    [lambda code: 0xE000 + code, lambda code: code % 30 + 1, lambda code: code - 29, lambda code: code + 128],
    ids=["private codes", "control codes", "glyph numbers", "another code page"],
)
def test_a_broken_font_map_is_never_indexed(garble):
    page = Drawing().paragraph(70, 200, f"{PROSE} {OTHER_PROSE}")
    page.lines(70, 400, wrapped(PROSE, 400), font="Times-Roman")
    reading = read(
        with_font_map(page.data(), {char: chr(garble(ord(char))) for char in string.ascii_letters})
    )
    assert [block.text for block in reading.blocks] == [PROSE]
    assert reading.unread == ["page 1"]


@pytest.mark.parametrize(
    "text",
    [
        "Die Geschwindigkeitsbeschränkung gilt für sämtliche Durchgangsstraßen, während "
        "Frühschichten größtenteils pünktlich beginnen, selbstverständlich entsprechend "
        "schriftlicher Rechtsprechung deutscher Gerichte",
        "HTTP SMTP XMPP DHCP SNMP LDAP HTML MQTT RTSP SCTP TFTP NNTP RTMP PPTP GRPC",
        "getUserName setUserName isValidInput toString parseFloat readFileSync addEventListener "
        "querySelectorAll getElementById createTextNode appendChild removeChild insertBefore",
    ],
    ids=["German", "acronyms", "identifiers"],
)
def test_unusual_words_are_not_taken_for_garbage(text):
    assert " ".join(texts(Drawing().paragraph(70, 200, text))) == text


def test_the_page_label_stands_beside_the_page():
    data = Drawing().paragraph(70, 200, PROSE).data()
    place = (
        read(edited(data, lambda writer: writer.set_page_label(0, 0, style="/r", start=4))).blocks[0].place
    )
    assert (place.page, place.page_label) == (1, "iv")


@pytest.mark.parametrize(
    ("title", "believed"),
    [
        ("Pump manual", True),
        ("Microsoft Word - pump.docx", False),
        ("untitled", False),
        ("0000-23-007", False),
    ],
)
def test_only_a_real_title_is_believed(title, believed):
    declared = {"/Title": title, "/CreationDate": "D:20240301120000Z"}
    metadata = read(edited(SAMPLE, lambda writer: writer.add_metadata(declared))).metadata
    assert metadata == ({"title": title} if believed else {})


@given(st.dictionaries(st.integers(0, len(SAMPLE) - 1), st.sampled_from(b"0-9( /\xff"), max_size=12))
def test_a_damaged_file_is_read_or_refused_with_a_reason(changes):
    with contextlib.suppress(ReadError):
        assert read(bytes(changes.get(at, byte) for at, byte in enumerate(SAMPLE))).blocks


@given(
    st.lists(
        st.tuples(
            st.sampled_from([70, 90, 200, 215, 330]),
            st.integers(0, 30),
            st.sampled_from(
                ["word", "Total cost", "1,200", "2024", "-", "$", "1.", "a few words that run on and"]
            ),
            st.sampled_from([6, 10, 10, 10, 18]),
        ),
        max_size=60,
    )
)
def test_no_word_is_lost_however_a_page_is_arranged(pieces):
    page = Drawing()
    placed = {(x, y): (text, size) for x, y, text, size in pieces}
    for index, ((x, y), (text, size)) in enumerate(placed.items()):
        page.text(x, 250 + 9 * y, text, size=size).text(x + 140, 250 + 9 * y, f"tag{index}x", size=size)
    found = " ".join(texts(page.text(70, 200, "Start.").text(70, 560, "End.")))
    assert [index for index in range(len(placed)) if f"tag{index}x" not in found] == []


def test_the_placeholder_of_an_xfa_form_is_not_indexed():
    def edit(writer):
        writer.root_object[NameObject("/NeedsRendering")] = BooleanObject(True)
        writer.root_object[NameObject("/AcroForm")] = DictionaryObject({NameObject("/XFA"): ArrayObject()})

    assert refusal(edited(Drawing().text(70, 200, "Please wait...").data(), edit)).reason == "unsupported"
