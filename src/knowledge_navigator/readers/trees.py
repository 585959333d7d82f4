"""Markup to trees, with nothing fetched and within the limit on nesting."""

import re
from typing import Any

from lxml import etree
from lxml.etree import _Element as Element

from knowledge_navigator.readers.bounds import Limits, too_deep

NOTHING_FETCHED: dict[str, Any] = {"resolve_entities": False, "no_network": True, "load_dtd": False}
"""Options for an XML parser."""

# Browsers show what follows these tags; the parser would drop it.
_EARLY_END = re.compile(r"</(?i:body|html)\s*>")
_DEEPEST_WALK = 1_000  # Python's own limit on recursion


def parse_html(markup: str, limits: Limits) -> Element:
    """The tree of a page or a fragment, however badly it is written."""
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    markup = _EARLY_END.sub("", markup.replace("\0", ""))
    parser.feed(markup.encode(errors="replace") + b"<p>")  # an empty document would be an error
    if (root := parser.close()) is None:  # all of it is a comment that is never closed
        return etree.Element("html")
    etree.strip_tags(root, "font")  # old pages never close it, and so nest without end
    check_depth(root, limits)
    return root


def check_depth(root: Element, limits: Limits) -> None:
    if root.xpath("boolean(" + "/*" * (min(limits.max_nesting, _DEEPEST_WALK) + 1) + ")"):
        raise too_deep(limits)
