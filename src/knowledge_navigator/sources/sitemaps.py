"""The pages that a site's sitemaps name."""

import zlib
from collections.abc import Iterator

from lxml import etree

from knowledge_navigator.http import Client
from knowledge_navigator.readers.trees import NOTHING_FETCHED
from knowledge_navigator.sources.addresses import origin_of, resolve_link
from knowledge_navigator.sources.protocol import Failure, SourceError
from knowledge_navigator.sources.replies import PASSING_REASONS, get, require_success
from knowledge_navigator.sources.robots import Robots

MAX_SITEMAPS = 200
MAX_SITEMAP_BYTES = 52_428_800  # the protocol's own limit

_GZIP = b"\x1f\x8b"


def read_sitemaps(client: Client, robots: Robots, scope: str, *, timeout: float) -> Iterator[str | Failure]:
    """Those that robots.txt names, and those in the usual places. One that is missing is no failure."""
    named = list(filter(None, (resolve_link(scope, each) for each in robots.sitemaps(scope))))
    guessed = {f"{scope}sitemap.xml", f"{origin_of(scope)}/sitemap.xml"}.difference(named)
    todo = list(dict.fromkeys([*sorted(guessed), *named]))
    for count, address in enumerate(todo, 1):
        if count > MAX_SITEMAPS:
            yield Failure(
                address, "limit", f"The site has over {MAX_SITEMAPS} sitemaps; the rest are not read."
            )
            return
        try:
            robots.await_turn(address)
            reply = require_success(get(client, address, timeout=timeout, max_bytes=MAX_SITEMAP_BYTES))
            root = _parse(reply.content)
        except SourceError as error:
            is_lost = error.reason in ("too_large", "corrupt") and address not in guessed
            if is_lost or error.reason in PASSING_REASONS:
                yield Failure(address, error.reason, error.message)
            continue
        found = filter(None, (resolve_link(address, loc.text or "") for loc in root.iterfind("{*}*/{*}loc")))
        if str(root.tag).endswith("sitemapindex"):
            todo += [each for each in dict.fromkeys(found) if each not in todo[: MAX_SITEMAPS + 1]]
        else:
            yield from found


def _parse(data: bytes) -> etree._Element:
    try:
        if data.startswith(_GZIP):
            data = zlib.decompressobj(wbits=31).decompress(data, MAX_SITEMAP_BYTES)
        root: etree._Element = etree.fromstring(data.lstrip(), etree.XMLParser(**NOTHING_FETCHED))
    except (zlib.error, etree.XMLSyntaxError):
        raise SourceError(
            "corrupt", "The sitemap is not XML, or is over 50 MB. Tell the site's owner."
        ) from None
    return root
