"""Markdown, as GitHub and the common site generators write it."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from html import escape
from itertools import pairwise

import yaml
from lxml.html import defs
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.deflist import deflist_plugin

from knowledge_navigator.domain.blocks import Block, BlockKind, Reading
from knowledge_navigator.readers.declared import declared_facts
from knowledge_navigator.readers.decoding import decode
from knowledge_navigator.readers.html import blocks_of, parse
from knowledge_navigator.readers.text import LABELLED
from knowledge_navigator.settings.reading import ReadLimits

_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+)[ \t]*\n(.*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_TAG_NAME = re.compile(r"</?([A-Za-z][\w-]*)")
_TAGS = defs.tags | {"details", "summary", "main", "picture"}
# In a sentence, these are talked about. As tags they would swallow the rest of the document.
_RAW_TEXT_TAGS = {"title", "script", "style", "textarea", "iframe", "select", "head", "noscript", "object"}
_CUSTOM_ID = re.compile(r"\s*\{:? ?#([\w:.-]+)[^{}]*\}$")
_ALERT = re.compile(r"^\[!(\w+)\]")
_UNWRAPPED_LINE = 200


def read(data: bytes, name: str, limits: ReadLimits) -> Reading:
    text = re.sub(r"\r\n?", "\n", decode(data))
    metadata: dict[str, str] = {}
    if (match := _FRONT_MATTER.match(text)) and (fields := _front_matter(*match.groups())):
        metadata, text = declared_facts(fields), text[match.end() :]
    parser = _parser(limits.max_nesting)
    tokens = parser.parse(text)
    for token in tokens:
        if token.children:
            _show_unknown_tags(token.children)
            _keep_meant_breaks(token.children)
    markup = parser.renderer.render(tokens, parser.options, {})
    return Reading(list(_with_anchors(blocks_of(parse(markup, limits)))), metadata)


class _Parser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        return ""  # addresses are not kept, and normalising them is slow


@cache
def _parser(max_nesting: int) -> MarkdownIt:
    # The parser drops what lies deeper than its own limit, so ours has to be met first.
    parser = _Parser("commonmark", {"maxNesting": max_nesting + 1}).enable(["table", "strikethrough"])
    return parser.use(deflist_plugin).use(admon_plugin)


def _front_matter(fence: str, source: str) -> Mapping[str, object] | None:
    """None when the text between two rules is not front matter."""
    try:
        fields = tomllib.loads(source) if fence == "+++" else yaml.load(source, yaml.BaseLoader)
    except (tomllib.TOMLDecodeError, yaml.YAMLError):
        # An unquoted colon in a title is not YAML, but its author's meaning is plain.
        fields = dict(re.findall(r"^(\w[\w-]*): +(.+)$", source, re.MULTILINE))
    return fields if isinstance(fields, dict) else None


def _show_unknown_tags(tokens: list[Token]) -> None:
    """Keeps placeholders such as <region>, which a browser would hide."""
    for token in tokens:
        if token.type == "html_inline" and (match := _TAG_NAME.match(token.content)):
            tag = match[1].lower()
            if tag not in _TAGS or tag in _RAW_TEXT_TAGS:
                token.content = escape(token.content)


def _keep_meant_breaks(tokens: list[Token]) -> None:
    """A line end is a space in Markdown, but not where the author plainly began a new line."""
    ends = [index for index, token in enumerate(tokens) if token.type in ("softbreak", "hardbreak")]
    if not ends:
        return
    lines = [tokens[start + 1 : end] for start, end in pairwise([-1, *ends, len(tokens)])]
    texts = ["".join(token.content for token in line if token.type != "html_inline") for line in lines]
    all_labelled = all(map(LABELLED.match, texts))
    for end, (before, after), line in zip(ends, pairwise(texts), lines[1:], strict=True):
        kinds = [token.type for token in line if token.content or token.nesting]
        is_label = kinds == ["strong_open", "text", "strong_close"] and before.rstrip().endswith((".", ":"))
        is_unwrapped = len(after) > _UNWRAPPED_LINE and after[0].isupper()
        if all_labelled or is_label or is_unwrapped:
            tokens[end].type = "hardbreak"


def _with_anchors(blocks: list[Block]) -> Iterator[Block]:
    """Gives each heading the id written beside it, or else the one that GitHub would."""
    used: Counter[str] = Counter()
    for block in blocks:
        if block.kind is not BlockKind.HEADING:
            yield replace(block, text=_ALERT.sub(r"\1:", block.text)) if block.text[:2] == "[!" else block
        elif custom := _CUSTOM_ID.search(block.text):
            yield replace(block, text=block.text[: custom.start()], anchor=custom[1])
        else:
            slug = re.sub(r"[^\w\- ]", "", block.text.lower()).replace(" ", "-")
            yield replace(block, anchor=block.anchor or (f"{slug}-{used[slug]}" if used[slug] else slug))
            used[slug] += 1
