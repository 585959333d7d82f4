"""Web pages."""

from lxml import etree
from lxml.etree import _Element as Element

from knowledge_navigator.domain.blocks import Reading
from knowledge_navigator.readers.bounds import too_deep
from knowledge_navigator.readers.decoding import decode
from knowledge_navigator.readers.html_blocks import blocks_of
from knowledge_navigator.settings.reading import ReadLimits

__all__ = ["blocks_of", "parse", "read"]


def read(data: bytes, name: str, limits: ReadLimits) -> Reading:
    return Reading(blocks_of(parse(decode(data), limits)))


def parse(markup: str, limits: ReadLimits) -> Element:
    """The tree of a page or a fragment, however badly it is written."""
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(markup.replace("\0", "").encode(errors="replace") + b"<p>", parser)
    etree.strip_tags(root, "font")  # old pages never close it, and so nest without end
    depth = 0
    for event, _ in etree.iterwalk(root, events=("start", "end")):
        depth += 1 if event == "start" else -1
        if depth > limits.max_nesting:
            raise too_deep(limits)
    return root
