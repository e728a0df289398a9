"""Read one sitemap (sitemaps.org): XML, RSS, Atom or plain text, gzipped or not."""

import gzip
import io
import re
import zlib
from dataclasses import dataclass, field
from typing import Any

from lxml import etree

from gazeline.errors import ItemError
from gazeline.inputs.locations import is_http
from gazeline.inputs.packed import GZIP_MAGIC

MAX_SITEMAP_BYTES = 52_428_800  # the protocol's own limit, uncompressed


class NotASitemapError(ItemError):
    """The file is something else, such as a web page. It is not a sitemap that is damaged."""


@dataclass(frozen=True)
class Sitemap:
    pages: list[str] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)


def parse_sitemap(data: bytes) -> Sitemap:
    if data.startswith(GZIP_MAGIC):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_SITEMAP_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise ItemError("bad_input", f"The sitemap's gzip data is damaged: {error}.") from None
    if len(data) > MAX_SITEMAP_BYTES:
        raise ItemError("too_large", f"The sitemap is over {MAX_SITEMAP_BYTES >> 20} MB.")
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    if is_http(data[:8].decode(errors="replace")):
        return Sitemap(pages=data.decode(errors="replace").split())
    if data and not re.search(
        rb"<(\w+:)?(urlset|sitemapindex|rss|feed)\b|^<\?xml[^<]*$", data[:100_000]
    ):
        raise NotASitemapError("bad_input", "The file is not a sitemap.")
    sitemap = Sitemap()
    entries = etree.iterparse(
        io.BytesIO(data), tag=("{*}url", "{*}sitemap", "item", "{*}entry"), resolve_entities=False
    )
    try:
        for _, entry in entries:
            if location := _location(entry).strip():
                is_index = etree.QName(entry).localname == "sitemap"
                (sitemap.sitemaps if is_index else sitemap.pages).append(location)
            entry.clear()
    except etree.XMLSyntaxError as error:
        raise ItemError("bad_input", f"The sitemap is not valid XML: {error.msg}.") from None
    if etree.QName(entries.root).localname not in ("urlset", "sitemapindex", "rss", "feed"):
        raise ItemError("bad_input", "The sitemap has other markup around it.")
    return sitemap


def _location(entry: Any) -> str:
    """An Atom entry has links of several kinds. Its page's has no `rel`, or `alternate`."""
    links = (own for own in entry.findall("{*}link") if own.get("rel", "alternate") == "alternate")
    first = next((own.text or own.get("href") for own in links), "")
    return str(
        entry.findtext("{*}loc") or (first if etree.QName(entry).localname != "url" else "") or ""
    )
