"""Each limit on reading, at its default. tests/readers/test_workers.py tries those on time and memory."""

import struct
from io import BytesIO

import pytest
from PIL import Image

from knowledge_navigator.errors import ReadError
from knowledge_navigator.settings.reading import ReadLimits
from tests.readers.office.files import docx, links, odf
from tests.readers.reading import items, zipped

LIMITS = ReadLimits()
DEEP = LIMITS.max_nesting + 1


def pdf(pages):
    return (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Count %d/Kids[%s]>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]>>endobj\ntrailer<</Root 1 0 R>>"
    ) % (pages, b"3 0 R " * pages)


def deck(slides):
    listed = f"<presentation><sldIdLst>{'<sldId/>' * slides}</sldIdLst></presentation>"
    return zipped({"_rels/.rels": links(officeDocument="deck.xml"), "deck.xml": listed})


def sheet(rows, columns):
    cell = (
        f'<table:table-cell table:number-columns-repeated="{columns}"><text:p>a</text:p></table:table-cell>'
    )
    row = f'<table:table-row table:number-rows-repeated="{rows}">{cell}</table:table-row>'
    return odf("spreadsheet", f"<table:table>{row}</table:table>")


def picture(width, height):
    Image.new("1", (width, height)).save(file := BytesIO(), "PNG", compress_level=1)
    return file.getvalue()


def unpacking_to(size):
    """By its directory, which is all that is looked at."""
    data = bytearray(zipped({"a.txt": "a"}))
    struct.pack_into("<I", data, data.index(b"PK\x01\x02") + 24, size)
    return bytes(data)


def listing(members):
    """One entry of the directory many times over, which is far quicker than packing so many files."""
    data = zipped({"a.txt": "a"})
    start, stop = data.index(b"PK\x01\x02"), data.index(b"PK\x05\x06")
    struct.pack_into("<I", end := bytearray(data[stop:]), 12, (stop - start) * members)
    return data[:start] + data[start:stop] * members + end


def nested(depth):
    return zipped({"a.zip": nested(depth - 1)} if depth > 1 else {"a.txt": "Lunch is at noon."})


def merged(characters):
    return f"<table><tr><th>a<td rowspan=9999>{'a' * 100_000}{'<tr><td>b' * (characters // 100_000 + 1)}"


ALIASES = "a: &a [x,x,x,x,x,x,x,x,x,x]\n" + "".join(
    f"{name}: &{name} [{f'*{last},' * 10}]\n" for last, name in ("ab", "bc", "cd")
)
CASES = [
    ("`max_file_mb`", "a.txt", lambda: bytes(LIMITS.max_file_mb * 10**6 + 1)),
    ("`max_file_mb`", "a.zip", lambda: unpacking_to(LIMITS.max_file_mb * 10**6 + 1)),
    ("`max_pages`", "a.pdf", lambda: pdf(LIMITS.max_pages + 1)),
    ("`max_pages`", "a.pptx", lambda: deck(LIMITS.max_pages + 1)),
    ("`max_rows`", "a.csv", lambda: "a\n" * (LIMITS.max_rows + 1)),
    ("`max_rows`", "a.jsonl", lambda: "1\n" * (LIMITS.max_rows + 1)),
    ("`max_rows`", "a.ods", lambda: sheet(LIMITS.max_rows + 1, 1)),
    ("`max_cells`", "a.ods", lambda: sheet(1, LIMITS.max_cells + 1)),
    ("`max_megapixels`", "a.png", lambda: picture(10_000, LIMITS.max_megapixels * 100 + 1)),
    ("`max_nesting`", "a.json", lambda: "[" * DEEP + "1" + "]" * DEEP),
    ("`max_nesting`", "a.yaml", lambda: "[" * DEEP + "1" + "]" * DEEP),
    ("`max_nesting`", "a.html", lambda: "<html><body>" + "<div>" * (DEEP - 2) + "a"),
    ("`max_nesting`", "a.md", lambda: ">" * (DEEP - 3) + " a"),
    ("`max_nesting`", "a.docx", lambda: docx("<w:sdt>" * (DEEP - 2) + "</w:sdt>" * (DEEP - 2))),
    ("`max_archive_depth`", "a.zip", lambda: nested(LIMITS.max_archive_depth + 1)),
    ("`max_archive_members`", "a.zip", lambda: listing(LIMITS.max_archive_members + 1)),
    ("`max_unpacked_mb`", "a.zip", lambda: unpacking_to(LIMITS.max_unpacked_mb * 10**6 + 1)),
    ("`max_unpacked_mb`", "a.docx", lambda: unpacking_to(LIMITS.max_unpacked_mb * 10**6 + 1)),
    ("over 50,000,000 characters", "a.html", lambda: merged(50_000_000)),
    ("over 100 times", "a.yaml", lambda: ALIASES),
]


@pytest.mark.parametrize(
    ("named", "name", "make"), CASES, ids=[f"{name} {named}" for named, name, _ in CASES]
)
def test_a_file_just_past_a_limit_is_refused_with_the_remedy(named, name, make):
    try:
        (error,) = (item.outcome for item in items(name, make()))
    except ReadError as raised:
        error = raised
    assert error.reason == "too_large"
    assert named in error.message


def test_a_file_at_a_limit_is_read():
    deepest = "[" * LIMITS.max_nesting + '"Lunch is at noon."' + "]" * LIMITS.max_nesting
    for name, content in (("a.json", deepest), ("a.zip", nested(LIMITS.max_archive_depth))):
        assert items(name, content)[0].outcome.blocks[0].text == "Lunch is at noon."
