"""Builds the files that the tests read, and shows blocks in a form that is easy to compare."""

import io
import zipfile

import pytest

from knowledge_navigator.domain.blocks import BlockKind
from knowledge_navigator.errors import ReadError
from knowledge_navigator.readers.registry import read_file
from knowledge_navigator.settings.reading import ReadLimits

OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006"
ODF_NAMESPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{space}:1.0"'
    for name, space in [
        *((name, name) for name in ("office", "text", "table", "style", "meta")),
        ("draw", "drawing"),
        ("fo", "xsl-fo-compatible"),
    ]
)


def read(data, name, **limits):
    return read_file(data, name, ReadLimits(**limits))[0].outcome


def refusal(data, name, **limits):
    with pytest.raises(ReadError) as caught:
        read(data, name, **limits)
    return caught.value


def outline(reading):
    """A line for each block, marked much as in Markdown. A table's header is in brackets."""
    return [_line(block) for block in reading.blocks]


def _line(block):
    if block.kind is BlockKind.HEADING:
        return f"{'#' * block.level} {block.text}"
    if block.kind is BlockKind.LIST_ITEM:
        return f"{'  ' * (block.level - 1)}{block.marker} {block.text}"
    form = {BlockKind.TABLE_HEADER: "[{}]", BlockKind.CODE: "`{}`"}.get(block.kind, "{}")
    return "  " * block.level + form.format(block.text)


def saved(document):
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def links(**targets):
    entries = (
        f'<Relationship Id="{kind}" Type="{OFFICE}/relationships/{kind}" Target="{target}"/>'
        for kind, target in targets.items()
    )
    return f"<Relationships>{''.join(entries)}</Relationships>"


def docx(body, *, prolog="", **parts):
    """`parts` are the contents of styles, numbering or footnotes."""
    spaces = (
        'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
        f'xmlns:m="{OFFICE}/math" xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
    )
    return zipped(
        {
            "_rels/.rels": links(officeDocument="word/document.xml"),
            "word/_rels/document.xml.rels": links(**{kind: f"{kind}.xml" for kind in parts}),
            "word/document.xml": f"{prolog}<w:document {spaces}><w:body>{body}</w:body></w:document>",
            **{f"word/{kind}.xml": f"<w:{kind} {spaces}>{xml}</w:{kind}>" for kind, xml in parts.items()},
        }
    )


def odf(kind, body, styles="", others=None):
    content = (
        f"<office:document-content {ODF_NAMESPACES}><office:automatic-styles>{styles}"
        f"</office:automatic-styles><office:body><office:{kind}>{body}</office:{kind}></office:body>"
        "</office:document-content>"
    )
    return zipped({"content.xml": content, **(others or {})})
