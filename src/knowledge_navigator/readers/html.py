"""Web pages."""

import re

from lxml import etree
from lxml.etree import _Element as Element

from knowledge_navigator.domain.blocks import BlockKind, Reading
from knowledge_navigator.readers.bounds import too_deep
from knowledge_navigator.readers.declared import declared_facts
from knowledge_navigator.readers.decoding import decode
from knowledge_navigator.readers.html_blocks import blocks_of
from knowledge_navigator.readers.html_main import main_content
from knowledge_navigator.settings.reading import ReadLimits

__all__ = ["blocks_of", "parse", "read"]

# Browsers show what follows these tags; the parser would drop it.
_EARLY_END = re.compile(r"</(?:body|html)\s*>|\0", re.IGNORECASE)
_META_PREFIX = re.compile(r"^(?:og|article|dc|dcterms)[:.]|_time$", re.IGNORECASE)


def read(data: bytes, name: str, limits: ReadLimits) -> Reading:
    root = parse(decode(data), limits)
    metadata = _declared(root)
    has_scripts = root.find(".//script") is not None
    blocks = [block for part in main_content(root) for block in blocks_of(part)]
    heading = next((block for block in blocks if block.kind is BlockKind.HEADING), None)
    # The <title> usually carries the site's name too, and is sometimes nothing else.
    is_titled = heading and heading.text in metadata.get("title", "")
    if heading and (is_titled or (heading.level == 1 and (heading is blocks[0] or "title" not in metadata))):
        metadata["title"] = heading.text
    if not blocks and has_scripts:
        return Reading([], warnings=["The page is built by scripts. Print it to PDF from a browser."])
    return Reading(blocks, metadata)


def parse(markup: str, limits: ReadLimits) -> Element:
    """The tree of a page or a fragment, however badly it is written."""
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    parser.feed(_EARLY_END.sub("", markup).encode(errors="replace") + b"<p>")  # never an empty document
    root = parser.close()
    etree.strip_tags(root, "font")  # old pages never close it, and so nest without end
    depth = 0
    for event, _ in etree.iterwalk(root, events=("start", "end")):
        depth += 1 if event == "start" else -1
        if depth > limits.max_nesting:
            raise too_deep(limits)
    return root


def _declared(root: Element) -> dict[str, str]:
    fields = {
        _META_PREFIX.sub("", meta.get("name") or meta.get("property") or meta.get("itemprop") or ""): content
        for meta in root.iter("meta")
        if (content := meta.get("content"))
    }
    fields.setdefault("title", " ".join(root.findtext("head/title", "").split()))
    if (link := root.find(".//link[@rel='canonical']")) is not None:
        fields["url"] = link.get("href", "")
    return declared_facts(fields)
