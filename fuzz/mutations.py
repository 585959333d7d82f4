"""Changes that keep a zip file or a PDF well enough formed to reach our own code."""

import copy
import re
from io import BytesIO
from random import Random
from zipfile import ZipFile

from lxml import etree

_ODD_VALUES = ("", "0", "-1", "1", "9", "0.5", "99999", "2147483648", "1e400", "nan", "²", "x", "9" * 5_000)
_ODD_PLACES = (
    "A0",
    "XFD1048576",
    "A1:XFD1048576",
    "B2:A1",
    "%9",
    "../x",
    "#",
    "rId1",
    "9999-99-99",
    "PT1e9H",
)
_ODD_NUMBERS = (b"0", b"-1", b"0.00001", b"1", b"90", b"-700", b"99999", b"2147483647")


def inside_zip(data: bytes, random: Random) -> bytes:
    with ZipFile(BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    # Templates' styles and themes are long, and would take nearly every turn.
    (name,) = random.choices(list(members), [min(len(each), 3_000) + 1 for each in members.values()])
    if random.random() < 0.03:
        del members[name]
    else:
        members[name] = _xml(members[name], random)
    packed = BytesIO()
    with ZipFile(packed, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def _xml(data: bytes, random: Random) -> bytes:
    root = etree.fromstring(data)
    elements = list(root.iter("{*}*"))
    for _ in range(random.randint(1, 8)):
        element, other = random.choice(elements), random.choice(elements)
        value = random.choice([*_ODD_VALUES, *_ODD_PLACES, *other.values()])
        names = element.keys() or other.keys()
        match random.randrange(8):
            case 0 if (parent := element.getparent()) is not None:
                parent.remove(element)
            case 1:
                element.insert(0, copy.deepcopy(other))
            case 2:
                element.text = value
            case 3 if names:
                element.attrib.pop(random.choice(names), "")
            case _ if names:
                element.set(random.choice(names), value)
    return etree.tostring(root)


def inside_pdf(data: bytes, random: Random) -> bytes:
    """Moves, turns and scales what is drawn. The streams are written out unpacked."""
    from pypdf import PdfWriter
    from pypdf.generic import ContentStream

    writer = PdfWriter(clone_from=BytesIO(data))
    page, share = random.choice(writer.pages), random.choice((0.01, 0.1, 0.3))
    stream = ContentStream(None, writer)
    stream.set_data(
        re.sub(
            rb"(?<=\s)-?[\d.]+(?=\s)",
            lambda number: random.choice(_ODD_NUMBERS) if random.random() < share else number[0],
            page.get_contents().get_data(),
        )
    )
    page.replace_contents(stream)
    written = BytesIO()
    writer.write(written)
    return written.getvalue()
