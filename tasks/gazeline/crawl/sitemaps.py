"""Read one sitemap (sitemaps.org): XML or plain text, gzipped or not."""

import gzip
import io
import re
import zlib
from dataclasses import dataclass, field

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
    if data and not re.search(rb"<(\w+:)?(urlset|sitemapindex)\b|^<\?xml[^<]*$", data[:100_000]):
        raise NotASitemapError("bad_input", "The file is not a sitemap.")
    sitemap = Sitemap()
    lists = {"url": sitemap.pages, "sitemap": sitemap.sitemaps}
    entries = etree.iterparse(
        io.BytesIO(data), tag=("{*}url", "{*}sitemap"), resolve_entities=False
    )
    try:
        for _, entry in entries:
            if location := (entry.findtext("{*}loc") or "").strip():
                lists[etree.QName(entry).localname].append(location)
            entry.clear()
    except etree.XMLSyntaxError as error:
        raise ItemError("bad_input", f"The sitemap is not valid XML: {error.msg}.") from None
    if etree.QName(entries.root).localname not in ("urlset", "sitemapindex"):
        raise ItemError("bad_input", "The sitemap has other markup around it.")
    return sitemap
