import random
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knowledge_navigator.errors import ReadError
from knowledge_navigator.readers import formats, ocr
from knowledge_navigator.readers.registry import format_of
from tests.readers.reading import failure, items, outline, texts

TEXT_FILES = ["a.md", "a.txt", "a.html", "a.rst", "a.json", "a.yaml", "a.py"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("Guide.PDF", "pdf"), ("C:\\docs\\a.b.md", "markdown"), ("src/Makefile", "code"), ("README", "text")],
)
def test_the_format_is_known_by_the_name(name, expected):
    assert format_of(name).name == expected


def test_installing_ocr_changes_the_version_of_the_formats_that_can_use_it(monkeypatch):
    def versions(installed):
        monkeypatch.setattr(ocr, "available", lambda: installed)
        return {suffix: format_of(f"a.{suffix}").version for suffix in ("pdf", "png", "zip", "eml", "md")}

    before, after = versions(False), versions(True)
    assert [suffix for suffix in before if before[suffix] == after[suffix]] == ["md"]


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("a.doc", "--convert-to docx"),
        ("a.ppt", ".pptx"),
        ("a.7z", ".zip"),
        ("a.msg", ".eml"),
        ("a", "extension"),
    ],
)
def test_a_format_that_is_not_read_says_how_to_convert_it(name, remedy):
    error = failure(name, b"\xd0\xcf\x11\xe0")
    assert error.reason == "unsupported"
    assert remedy in error.message


@pytest.mark.parametrize("name", [*TEXT_FILES, "a.jsonl"])
@pytest.mark.parametrize("content", [b"", b" \r\n\t\n", b"\xef\xbb\xbf", b"\0" * 64])
def test_a_file_without_text_is_never_indexed(name, content):
    assert failure(name, content).reason == (
        "corrupt" if (name, content[:1]) == ("a.jsonl", b"\0") else "empty"
    )


@pytest.mark.parametrize("name", [*TEXT_FILES, "a.jsonl", "a.eml", "a.epub", "a.zip"])
def test_binary_data_under_a_text_name_is_corrupt(name):
    assert failure(name, random.Random(1).randbytes(4000)).reason == "corrupt"


def test_a_file_past_the_size_limit_names_the_setting():
    error = failure("a.txt", b"a" * 1_000_001, max_file_mb=1)
    assert (error.reason, "max_file_mb" in error.message) == ("too_large", True)


def test_text_is_cleaned_of_what_a_reader_does_not_see():
    assert texts("a.txt", "The o\ufb03ce cafe\u0301 is ex\xadtra\u200b\xa0 \x1b[1mbig\u202e.") == [
        "The office café is extra big."
    ]
    assert texts("a.json", '{"a": "x\\ud800\\u0000y"}') == ["a: xy"]


def test_code_keeps_its_indents_and_is_split_at_top_level_definitions():
    source = "import os\r\n\r\n\r\ndef f():\r\n    a = 1  \r\n\r\n    return a\r\n"
    assert outline("a.py", source) == ["code: import os", "code: def f():\n    a = 1\n\n    return a"]


@pytest.mark.parametrize("name", TEXT_FILES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_encodings_and_line_ends_do_not_change_the_reading(name, encoding, line_end):
    text = "Größe: Der schöne Käse kostet 15,50 € für Gäste.\n\nEnde: Wir müssen früh öffnen.\n"
    text = '{\n"a": "Der schöne Käse kostet 15,50 € für Gäste."\n}' if name == "a.json" else text
    assert texts(name, text.replace("\n", line_end).encode(encoding)) == texts(name, text)


MARKUP = [
    *'\n\n\n   \t|-*#>:`[]{}"\\a1.é',
    "\n\n",
    "---\n",
    "1. ",
    "| a |\n|-|\n",
    "!!! a\n",
    ".. a:: ",
    "Word",
]
MARKUP += [
    f"<{end}{tag}>"
    for tag in ("table", "tr", "td", "li", "ol", "dt", "h1", "b", "br", "main")
    for end in ("", "/")
]


@pytest.mark.parametrize("name", [*TEXT_FILES, "a.jsonl"])
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(MARKUP), max_size=40).map("".join))
def test_no_text_makes_a_reader_crash(name, text):
    try:
        blocks = [block for item in items(name, text) for block in item.outcome.blocks]
    except ReadError as error:
        assert error.__cause__ is None
    else:
        assert all(block.text.strip() for block in blocks)
        assert all("\n" not in block.text for block in blocks if block.kind != "code")


def test_the_manual_names_every_suffix():
    manual = (Path(__file__).parents[2] / "docs" / "formats.md").read_text("utf-8")
    assert [suffix for suffix in formats._BY_SUFFIX if f"`{suffix}`" not in manual] == []
