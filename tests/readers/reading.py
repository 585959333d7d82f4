"""Reads generated files the way an import does."""

import io
import zipfile

import pytest

from knowledge_navigator.errors import ReadError
from knowledge_navigator.readers.registry import read_file
from knowledge_navigator.settings.reading import ReadLimits


def items(name, content, **limits):
    return read_file(content.encode() if isinstance(content, str) else content, name, ReadLimits(**limits))


def read(name, content, **limits):
    (item,) = items(name, content, **limits)
    return item.outcome


def texts(name, content):
    return [block.text for block in read(name, content).blocks]


def outline(name, content):
    """A line for each block, marked up much as in Markdown."""
    lines = []
    for block in read(name, content).blocks:
        prefix = {
            "heading": "#" * block.level + " ",
            "list_item": "  " * (block.level - 1) + block.marker + " ",
            "paragraph": "  " * block.level,
            "code": "  " * block.level + "code: ",
            "table_header": "header: ",
            "table_row": "row: ",
        }[block.kind]
        lines.append(prefix + block.text)
    return lines


def failure(name, content, **limits):
    with pytest.raises(ReadError) as raised:
        items(name, content, **limits)
    return raised.value


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for path, content in members.items():
            archive.writestr(path, content)
    return buffer.getvalue()
