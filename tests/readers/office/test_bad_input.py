import struct

import pytest
import xlwt

from knowledge_navigator.readers.zips import OLE_SIGNATURE
from tests.readers.office.files import docx, odf, outline, read, refusal, saved, unzipped, zipped

NAMES = ["file.docx", "file.pptx", "file.xlsx", "file.odt", "file.ods"]
TEXT = "<w:p><w:r><w:t>Plain text.</w:t></w:r></w:p>"


def with_password_flag(data):
    flags = data.index(b"PK\x01\x02") + 8
    return data[:flags] + bytes([data[flags] | 1]) + data[flags + 1 :]


BAD_FILES = {
    "Office's encryption": (OLE_SIGNATURE + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
    "ZIP's encryption": (with_password_flag(docx(TEXT)), "encrypted"),
    "OpenDocument's encryption": (
        odf("text", "", others={"META-INF/manifest.xml": "<manifest:encryption-data/>"}),
        "encrypted",
    ),
    "cut short": (docx(TEXT)[:-40], "corrupt"),
    "an error page": (b"<html>Sign in</html>", "corrupt"),
    "another archive": (zipped({"notes.txt": "Text."}), "corrupt"),
    "broken markup": (zipped({"_rels/.rels": "<a", "content.xml": "<a"}), "corrupt"),
    "a bomb": (zipped({"content.xml": b"0" * 3_000_000}), "too_large"),
    "too many members": (zipped({str(number): "" for number in range(11)}), "too_large"),
}


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("data", "reason"), BAD_FILES.values(), ids=BAD_FILES)
def test_each_failure_has_its_reason(data, reason, name):
    assert refusal(data, name, max_unpacked_mb=2, max_archive_members=10).reason == reason


def test_an_old_workbook_with_a_password_is_encrypted_and_one_cut_short_is_corrupt():
    book = xlwt.Workbook()
    book.add_sheet("Sheet").write(0, 0, "Text")
    data = saved(book)
    interface_record, password_record = struct.pack("<HH", 0xE1, 2), struct.pack("<HH", 0x2F, 2)
    assert refusal(data.replace(interface_record, password_record, 1), "file.xls").reason == "encrypted"
    assert refusal(data[:700], "file.xls").reason == "corrupt"


def test_a_misnamed_file_is_told_what_it_is():
    assert "97-2003" in refusal(OLE_SIGNATURE + bytes(600), "file.docx").message
    assert "is a document" in refusal(docx(TEXT), "file.pptx").message


def test_a_member_that_understates_its_size_is_not_unpacked_past_it():
    data = zipped({"content.xml": b"<a>" + b" " * 3_000_000 + b"</a>"})
    size = data.index(b"PK\x01\x02") + 24
    lying = data[:size] + struct.pack("<I", 100) + data[size + 4 :]
    assert "content.xml cannot be read" in refusal(lying, "file.odt", max_unpacked_mb=1).message


@pytest.mark.parametrize("depth", [150, 5_000])
def test_deep_nesting_is_refused(depth):
    assert "max_nesting" in refusal(docx("<w:sdt>" * depth + "</w:sdt>" * depth), "file.docx").message


def test_nothing_that_a_file_refers_to_is_fetched(tmp_path):
    (secret := tmp_path / "secret.txt").write_text("classified")
    prolog = f'<!DOCTYPE d [<!ENTITY outside SYSTEM "{secret.as_uri()}">]>'
    data = docx(TEXT.replace("text.", "text.&outside;"), prolog=prolog)
    assert outline(read(data, "file.docx")) == ["Plain text."]


def test_the_strict_flavour_of_office_files_is_read():
    parts = unzipped(docx(TEXT))
    old, new = b"schemas.openxmlformats.org/wordprocessingml/2006", b"purl.oclc.org/ooxml/wordprocessingml"
    strict = zipped({name: content.replace(old, new) for name, content in parts.items()})
    assert outline(read(strict, "file.docx")) == ["Plain text."]
