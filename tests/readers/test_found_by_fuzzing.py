"""One case for each kind of fault that fuzzing, or a search for its like, has found."""

import json

import pytest

from knowledge_navigator.domain.sentences import sentences_of
from knowledge_navigator.readers.workers import ReadTask, read_in_workers, sharing_workers
from knowledge_navigator.settings.reading import ReadLimits
from tests.readers.office.files import docx
from tests.readers.reading import failure, read, texts, zipped

# Each case takes about a second at most. At its old rate it would take many minutes, or gigabytes.
CAPS = ReadLimits(read_timeout=60, read_memory_mb=500)
CODE_LINE = f'<w:p><w:pPr><w:pStyle w:val="Code"/></w:pPr><w:r><w:t>{"x" * 2_000}</w:t></w:r></w:p>'


@pytest.fixture(scope="module")
def capped():
    def outcome(name, content):
        data = content.encode() if isinstance(content, str) else content
        return dict(read_in_workers([ReadTask(0, name, data)], CAPS))[0]

    with sharing_workers():
        yield outcome


LONG_RUNS = {
    "blank lines.py": "a" + "\n" * 500_000 + " end",
    "signs.rst": "A" + "`" * 200_000 + "a end",
    "unclosed emphasis.rst": "*a " * 100_000 + "end",
    "one word.rst": "a." * 200_000 + " end",
    "content type.eml": "Content-Type: text/plain;" + "> " * 200_000 + "\n\nend",
    "addresses.eml": "To: " + "a, " * 500_000 + "\n\nend",
}


@pytest.mark.parametrize("name", LONG_RUNS)
def test_a_long_run_is_read_in_time(capped, name):
    (item,) = capped(name, LONG_RUNS[name])
    assert item.outcome.blocks[-1].text.endswith("end")


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.html", "<p>" + f"{'x' * 2_000}<br>" * 100), ("a.docx", docx(CODE_LINE * 100))],
    ids=["html", "docx"],
)
def test_lines_are_not_joined_without_end(name, content):
    found = texts(name, content)
    assert max(map(len, found)) < 60_000
    assert "".join(found).count("x") == 200_000


def test_a_line_of_dots_is_one_sentence():
    assert len(sentences_of("." * 500_000 + "a")) == 1
    assert sentences_of("Wait... Then go?! Yes.") == ["Wait...", "Then go?!", "Yes."]


@pytest.mark.parametrize(
    ("first_row", "remedy"),
    [(f"<th>a<td rowspan=99999>{'long ' * 20_000}", "Unmerge"), ("<th>a" * 10_000, "max_cells")],
    ids=["merged", "padded"],
)
def test_a_small_page_cannot_make_a_huge_table(capped, first_row, remedy):
    error = capped("a.html", f"<table><tr>{first_row}{'<tr><td>b' * 10_000}</table>")
    assert error.reason == "too_large" and remedy in error.message


def test_a_page_that_is_one_open_comment_is_empty():
    assert failure("a.html", "<!-- never closed").reason == "empty"


@pytest.mark.parametrize("address", ['"', "a@[", ":;@", '"Lee, Ann" <ann@example.com>'])
def test_an_odd_address_does_not_cost_the_message(address):
    assert texts("a.eml", f"From: {address}\n\nLunch is at noon.") == [
        f"From: {address}",
        "Lunch is at noon.",
    ]


def test_a_symbol_with_no_code_does_not_cost_the_document():
    body = '<w:p><w:r><w:t>Lunch</w:t><w:sym w:char="x"/><w:t>at noon.</w:t></w:r></w:p>'
    assert read("a.docx", docx(body)).blocks[0].text == "Lunch at noon."


def test_a_control_character_in_a_macro_does_not_cost_the_page():
    body = 'Due <time datetime="May\x01 3"/>.'
    page = json.dumps({"title": "Plan", "ancestors": [], "cloud": True, "body": body})
    assert texts("a.confluence", page) == ["Plan", "Due May 3."]


@pytest.mark.parametrize("container", ["<a/>", "<a><rootfile/></a>", '<a><rootfile full-path="gone"/></a>'])
def test_a_book_without_its_contents_says_so(container):
    message = failure("a.epub", zipped({"META-INF/container.xml": container})).message
    assert "no list of contents" in message or "gone is missing" in message


def test_a_garbled_charset_does_not_cost_the_message():
    assert texts("a.eml", 'Content-Type: text/plain; charset="a\0"\n\nLunch.') == ["Lunch."]
